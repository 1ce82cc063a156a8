"""xarray's engine "slabio".

A finished file gives what the engine "netcdf4" does. In any other, cells that nobody wrote are NaN.
"""

import os
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray
from xarray.backends import (
    AbstractDataStore,
    BackendArray,
    BackendEntrypoint,
    CachingFileManager,
    StoreBackendEntrypoint,
)
from xarray.backends.locks import HDF5_LOCK, NETCDFC_LOCK, combine_locks
from xarray.core import indexing

from ._errors import ErrorCode, NotFoundError
from ._file import File, leaf_of, parent_of
from ._values import DTYPES, Array, numbers_of, value_of
from ._variable import StringVariable, Variable

# xarray's other engines may be in the same libraries, on other threads.
LIBRARIES = combine_locks([NETCDFC_LOCK, HDF5_LOCK])
STRINGS = np.dtype(object, metadata={"element_type": str})  # as xarray marks those of varying length


def open_file(path: str, mode: str = "r") -> File:
    with LIBRARIES:
        return File(path)


class LazyValues(BackendArray):
    def __init__(
        self, files: CachingFileManager[File], name: str, shape: tuple[int, ...], dtype: np.dtype[Any]
    ):
        self.files, self.name, self.shape, self.dtype = files, name, shape, dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(
            key, self.shape, indexing.IndexingSupport.BASIC, self.select
        )

    def select(self, key: tuple[Any, ...]) -> Array:
        # The file may have been opened anew, and have more steps by now.
        ranges = (range(length)[each] for each, length in zip(key, self.shape, strict=True))
        own = tuple(
            slice(each.start, each.stop, each.step) if isinstance(each, range) else each for each in ranges
        )
        with self.files.acquire_context() as file:
            variable = file[self.name]
        return self.read(variable, own)

    def read(self, variable: Any, key: tuple[Any, ...]) -> Array:
        return np.asarray(variable[key], self.dtype)


class LazyNumbers(LazyValues):
    """`gap` stands in for unwritten cells; with None there are none. The two parts of complex numbers are
    a last dimension if `splits`."""

    gap: Any = None
    splits = False
    is_promoted = False

    def read(self, variable: Variable, key: tuple[Any, ...]) -> Array:
        values, gaps = variable._read(key[:-1] if self.splits else key, only_written=self.gap is not None)
        if self.is_promoted:
            values = variable._typed(values).astype(self.dtype)
        if gaps is not None:
            values[gaps] = self.gap
        if self.splits:
            return np.asarray(values[..., np.newaxis].view(self.dtype)[..., key[-1]])
        return values.view(self.dtype)


class Store(AbstractDataStore):
    def __init__(self, files: CachingFileManager[File], group: str, auto_complex: bool) -> None:
        self.files, self.group, self.auto_complex = files, group, auto_complex
        file = files.acquire()
        if group not in ("", *file.groups):
            raise NotFoundError(f'{file.path}: there is no group "{group}"', ErrorCode.not_found)

    def get_attrs(self) -> dict[str, Any]:
        file = self.files.acquire()
        attrs: dict[str, Any] = file[f"/{self.group}"].attrs
        # A copy of what is read here has NaN in its holes, and so is not to carry a label that warns of them.
        if not self.group and (label := file._contents["label"]) and file.state in ("complete", "foreign"):
            attrs["_slabio"] = value_of("_slabio", label)
        return attrs

    def get_encoding(self) -> dict[str, Any]:
        unlimited = self.files.acquire()._contents["unlimited"]
        return {"unlimited_dims": {leaf_of(name) for name in unlimited if parent_of(name) == self.group}}

    def get_variables(self) -> dict[str, xarray.Variable]:
        file = self.files.acquire()
        return {
            leaf_of(name): self.strings(file, each)
            if isinstance(each, StringVariable)
            else self.numbers(file, each)
            for name, each in file.items()
            if parent_of(name) == self.group
        }

    def strings(self, file: File, variable: StringVariable) -> xarray.Variable:
        own = leaf_of(variable.name)
        dimensions = [leaf_of(name) or f"{own}_dim_{axis}" for axis, name in enumerate(variable.dimensions)]
        values = LazyValues(self.files, variable.name, variable.shape, STRINGS)
        encoding = {"dtype": str, "source": file.path, "original_shape": variable.shape}
        return xarray.Variable(dimensions, indexing.LazilyIndexedArray(values), variable.attrs, encoding)

    def numbers(self, file: File, variable: Variable) -> xarray.Variable:
        description, attrs = variable._description, variable.attrs
        if description["own_range"]:
            attrs["actual_range"] = value_of("actual_range", description["own_range"])
        values = LazyNumbers(self.files, variable.name, variable.shape, DTYPES[description["type"]])
        if values.dtype.kind == "S" and "_FillValue" in attrs:
            attrs["_FillValue"] = np.bytes_(attrs["_FillValue"])
        has_holes = variable.written_fraction < 1 or (
            description["has_triangle"] and file.state != "complete"
        )
        if has_holes and 0 not in variable.shape:
            prepare_for_holes(values, variable, attrs)
        dimensions, chunks = [leaf_of(name) for name in variable.dimensions], variable.chunks
        if values.dtype.kind == "c" and not self.auto_complex:
            part = np.finfo(values.dtype).dtype
            if description["members"]:
                values.dtype = np.dtype([(name, part) for name in description["members"]])
            else:
                values.dtype, values.shape, values.splits = part, (*values.shape, 2), True
                dimensions, chunks = [*dimensions, "complex"], chunks and (*chunks, 2)
        encoding = {
            "dtype": values.dtype,
            "source": file.path,
            "original_shape": values.shape,
            **storage_encoding(variable.compression, dimensions, chunks),
        }
        if "least_significant_digit" in attrs:
            encoding["least_significant_digit"] = attrs.pop("least_significant_digit")
        return xarray.Variable(dimensions, indexing.LazilyIndexedArray(values), attrs, encoding)

    def close(self) -> None:
        self.files.close()


def prepare_for_holes(values: LazyNumbers, variable: Variable, attrs: dict[str, Any]) -> None:
    """Integers have no NaN. They get their fill value, which decoding makes one, or else become floats."""
    kind = values.dtype.kind
    if kind in "fc":
        values.gap = complex(np.nan, np.nan) if kind == "c" else np.nan
    elif kind == "S" or ("_FillValue" in attrs and variable.dtype != bool):
        values.gap = numbers_of(variable._description["fill_value"])[0]
    else:
        values.gap, values.is_promoted = np.nan, True
        values.dtype = np.promote_types(values.dtype, np.float32)
        for name in ("_Unsigned", "dtype"):
            attrs.pop(name, None)


def storage_encoding(
    compression: str, dimensions: list[str], chunks: tuple[int, ...] | None
) -> dict[str, Any]:
    filters = compression.split(", ")
    encoding: dict[str, Any] = {"contiguous": chunks is None, "chunksizes": chunks}
    if chunks:
        encoding["preferred_chunks"] = dict(zip(dimensions, chunks, strict=True))
    return (
        encoding
        | {"zlib": "deflate" in filters}
        | {name: name in filters for name in ("shuffle", "fletcher32")}
    )


class SlabioBackendEntrypoint(BackendEntrypoint):
    """Opens NetCDF and HDF5 files lazily, also those of a job that is running or was killed.

    It takes xarray's options for decoding, `group`, and `auto_complex`, which gives complex numbers in place
    of their two parts.
    """

    description = "Open NetCDF and HDF5 files with slabio; cells that nobody wrote are NaN"
    supports_groups = True
    open_dataset_parameters = (
        "filename_or_obj",
        "mask_and_scale",
        "decode_times",
        "concat_characters",
        "decode_coords",
        "drop_variables",
        "use_cftime",
        "decode_timedelta",
        "group",
        "auto_complex",
    )

    def open_dataset(
        self,
        filename_or_obj: Any,
        *,
        group: str | None = None,
        auto_complex: bool | None = None,
        **decoding: Any,
    ) -> xarray.Dataset:
        name = (group or "").strip("/")
        return datasets_of(files_at(filename_or_obj), [name], bool(auto_complex), decoding)[0]

    def open_groups_as_dict(
        self,
        filename_or_obj: Any,
        *,
        group: str | None = None,
        auto_complex: bool | None = None,
        **decoding: Any,
    ) -> dict[str, xarray.Dataset]:
        files, top = files_at(filename_or_obj), (group or "").strip("/")
        below = [name for name in files.acquire().groups if not top or name.startswith(f"{top}/")]
        paths = (
            [".", *(name.removeprefix(f"{top}/") for name in below)]
            if top
            else ["/", *(f"/{each}" for each in below)]
        )
        return dict(zip(paths, datasets_of(files, [top, *below], bool(auto_complex), decoding), strict=True))

    def open_datatree(self, filename_or_obj: Any, **options: Any) -> xarray.DataTree:
        datasets = self.open_groups_as_dict(filename_or_obj, **options)
        tree = xarray.DataTree.from_dict(datasets)
        tree.set_close(next(iter(datasets.values())).close)
        return tree


def files_at(path: Any) -> CachingFileManager[File]:
    return CachingFileManager(open_file, os.path.abspath(os.path.expanduser(path)), mode="r")


def datasets_of(
    files: CachingFileManager[File], groups: Iterable[str], auto_complex: bool, decoding: dict[str, Any]
) -> list[xarray.Dataset]:
    with files.acquire_context() as file:
        if file.unreadable:
            warnings.warn(
                f"{file.path}: left out {'; '.join(file.unreadable[:10])}", UserWarning, stacklevel=2
            )
        return [
            StoreBackendEntrypoint().open_dataset(Store(files, each, auto_complex), **decoding)
            for each in groups
        ]
