"""xarray's engine "slabio".

A finished file gives what the engine "netcdf4" does. In any other, cells that nobody wrote are NaN.
"""

import itertools
import os
import warnings
from collections.abc import Callable, Iterable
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
DEFLATE, SHUFFLE, FLETCHER32, SZIP, BZIP2, BLOSC, ZSTD = 1, 2, 3, 4, 307, 32001, 32015  # HDF5's filters
BLOSC_CODECS = ("blosc_lz", "blosc_lz4", "blosc_lz4hc", "blosc_snappy", "blosc_zlib", "blosc_zstd")
SZIP_NEAREST_NEIGHBOUR = 32


def open_file(path: str, mode: str = "r") -> File:
    with LIBRARIES:
        return File(path)


def slice_of(indices: Array) -> slice | None:
    """None unless they ascend in equal steps."""
    if len(indices) < 2:
        return slice(int(indices[0]), int(indices[0]) + 1) if len(indices) else slice(0, 0)
    steps = np.diff(indices)
    is_even = steps[0] > 0 and (steps == steps[0]).all()
    return slice(int(indices[0]), int(indices[-1]) + 1, int(steps[0])) if is_even else None


def reads_along(indices: Array, chunk: int) -> list[tuple[slice, slice, Array | None]]:
    """For sorted indices: their places in the result, what to read, and what to pick of it unless all.

    Those in one compressed `chunk` are read together, so that it is unpacked once; with 0, in runs.
    """
    cuts = np.flatnonzero(np.diff(indices // chunk) != 0 if chunk else np.diff(indices) != 1) + 1
    reads: list[tuple[slice, slice, Array | None]] = []
    for start, end in itertools.pairwise([0, *cuts.tolist(), len(indices)]):
        own = indices[start:end]
        hull = slice(int(own[0]), int(own[-1]) + 1)
        even = slice_of(own) if chunk else hull
        reads.append((slice(start, end), even or hull, None if even else own - own[0]))
    return reads


def read_outer(
    read: Callable[[tuple[slice, ...]], Array],
    axes: list[Any],
    chunks: list[int] | None,
    dtype: np.dtype[Any],
) -> Array:
    """Each axis is a range, or sorted indices. Beyond the result, it holds one run or one chunk at a time."""
    slices = [
        slice(each.start, each.stop, each.step) if isinstance(each, range) else slice_of(each)
        for each in axes
    ]
    if None not in slices:
        return read(tuple(each for each in slices if each))
    result = np.empty([len(each) for each in axes], dtype)
    if result.size == 0:
        return result
    lengths = chunks or [0] * len(axes)
    reads = [
        [(slice(None), whole, None)] if whole else reads_along(each, chunk)
        for each, whole, chunk in zip(axes, slices, lengths, strict=True)
    ]
    if any(picks is not None for along in reads for *_, picks in along):
        reads = [reads_along(np.asarray(each), chunk) for each, chunk in zip(axes, lengths, strict=True)]
    for parts in itertools.product(*reads):
        places, key, picks = zip(*parts, strict=True)
        values = read(key)
        for axis, own in enumerate(picks):
            values = values if own is None else values.take(own, axis)
        result[places] = values
    return result


class LazyValues(BackendArray):
    def __init__(
        self, files: CachingFileManager[File], name: str, shape: tuple[int, ...], dtype: np.dtype[Any]
    ):
        self.files, self.name, self.shape, self.dtype = files, name, shape, dtype

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        return indexing.explicit_indexing_adapter(
            key, self.shape, indexing.IndexingSupport.OUTER, self.select
        )

    def select(self, key: tuple[Any, ...]) -> Array:
        # The file may have been opened anew, and have more steps by now.
        axes = [
            each if isinstance(each, np.ndarray) else range(length)[each]
            for each, length in zip(key, self.shape, strict=True)
        ]
        with self.files.acquire_context() as file:
            variable = file[self.name]
        form = variable._description["form"]
        values = read_outer(
            lambda slices: self.read(variable, slices),
            [range(each, each + 1) if isinstance(each, int) else each for each in axes],
            form["chunks"][: len(axes)] if form and form["filters"] else None,
            self.dtype,
        )
        return values.reshape([len(each) for each in axes if not isinstance(each, int)])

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
            values = variable._coding.typed(values).astype(self.dtype)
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
        encoding = {
            "dtype": str,
            "source": file.path,
            "original_shape": variable.shape,
            **storage_encoding(variable._description["form"], dimensions),
        }
        return xarray.Variable(dimensions, indexing.LazilyIndexedArray(values), variable.attrs, encoding)

    def numbers(self, file: File, variable: Variable) -> xarray.Variable:
        description, attrs = variable._description, variable.attrs
        if description["own_range"]:
            attrs["actual_range"] = value_of("actual_range", description["own_range"])
        form = description["form"]
        if form and form["implies_boolean"]:
            del attrs["dtype"]
        values = LazyNumbers(self.files, variable.name, variable.shape, DTYPES[description["type"]])
        if values.dtype.kind == "S" and "_FillValue" in attrs:
            attrs["_FillValue"] = np.bytes_(attrs["_FillValue"])
        has_holes = variable.written_fraction < 1 or (
            description["has_triangle"] and file.state != "complete"
        )
        if has_holes and 0 not in variable.shape:
            prepare_for_holes(values, variable, attrs)
        dimensions = [leaf_of(name) for name in variable.dimensions]
        if values.dtype.kind == "c" and not self.auto_complex:
            part = np.finfo(values.dtype).dtype
            if description["members"]:
                values.dtype = np.dtype([(name, part) for name in description["members"]], align=True)
            else:
                values.dtype, values.shape, values.splits = part, (*values.shape, 2), True
                dimensions = [*dimensions, "complex"]
        encoding = {
            "dtype": values.dtype if values.is_promoted else type_encoding(form, values.dtype),
            "source": file.path,
            "original_shape": values.shape,
            **storage_encoding(form, dimensions),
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


def type_encoding(form: dict[str, Any] | None, dtype: np.dtype[Any]) -> np.dtype[Any]:
    if form and form["members"]:
        members = {name: int(numbers_of(raw)[0]) for name, raw in form["members"]}
        return np.dtype(
            dtype, metadata={"enum": members, "enum_name": form["enumeration"] or "_AnonymousEnum1"}
        )
    return dtype.newbyteorder(">") if form and form["is_big_endian"] else dtype


def storage_encoding(form: dict[str, Any] | None, dimensions: list[str]) -> dict[str, Any]:
    """As netCDF4-python's `filters` and `chunking` have it. A classic file has neither."""
    if form is None:
        return {}
    filters = {number: [*parameters, *[0] * 7] for number, parameters in form["filters"]}
    flags = {"zlib": DEFLATE, "zstd": ZSTD, "bzip2": BZIP2, "shuffle": SHUFFLE, "fletcher32": FLETCHER32}
    encoding: dict[str, Any] = {name: number in filters for name, number in flags.items()}
    levels = [filters[number][0] for number in (BZIP2, ZSTD, DEFLATE) if number in filters]
    encoding |= {"complevel": levels[0] if levels else 0, "szip": False, "blosc": False}
    if szip := filters.get(SZIP):
        encoding["szip"] = {
            "coding": "nn" if szip[0] & SZIP_NEAREST_NEIGHBOUR else "ec",
            "pixels_per_block": szip[1],
        }
    if blosc := filters.get(BLOSC):
        encoding["blosc"] = {"compressor": dict(enumerate(BLOSC_CODECS)).get(blosc[6]), "shuffle": blosc[5]}
        encoding["complevel"] = blosc[4]
    chunks = tuple(form["chunks"][: len(dimensions)])
    encoding |= {"contiguous": not chunks, "chunksizes": chunks or None}
    if chunks:
        encoding["preferred_chunks"] = dict(zip(dimensions, chunks, strict=True))
    return encoding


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
