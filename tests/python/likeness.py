"""All that netCDF4-python or h5py shows of a file, as a flat dictionary that can be compared."""

import warnings

import h5py
import netCDF4
import numpy as np

LINKS_OF_SCALES = ("DIMENSION_LIST", "REFERENCE_LIST")  # compared as `dims`


def form_of(value, file=None):
    if isinstance(value, h5py.Empty):
        return "Empty", value.dtype
    array = np.asarray(value)
    return type(value).__name__, str(array.dtype), array.shape, bits_of(array, file)


def bits_of(array, file=None):
    if array.dtype.names:
        return [bits_of(array[name], file) for name in array.dtype.names]
    if array.dtype == object:
        return [element_of(each, file) for each in array.flat]
    if array.dtype == np.longdouble:  # It has padding.
        return repr(array.tolist())
    return array.astype(array.dtype.newbyteorder("=")).tobytes()


def element_of(element, file):
    """A reference stands for what it leads to."""
    if isinstance(element, np.ndarray):
        return bits_of(element, file)
    if not isinstance(element, h5py.Reference) or not element:
        return repr(element)
    target = file[element]
    is_region = isinstance(element, h5py.RegionReference)
    name = file.visit(lambda each: each if file[each] == target else None)  # the first of its names
    return name, bits_of(np.asarray(target[element]), file) if is_region else None


def netcdf_facts(group):
    for name in group.ncattrs():
        yield (group.path, "attribute", name), form_of(group.getncattr(name))
    yield (group.path, "names"), [list(each) for each in (group.dimensions, group.variables, group.groups)]
    yield (group.path, "types"), [sorted(each) for each in (group.cmptypes, group.enumtypes, group.vltypes)]
    for name, dimension in group.dimensions.items():
        yield (group.path, "dimension", name), (len(dimension), dimension.isunlimited())
    for name, variable in group.variables.items():
        path = f"{group.path.rstrip('/')}/{name}"
        for key in variable.ncattrs():
            yield (path, "attribute", key), form_of(variable.getncattr(key))
        yield (
            (path, "form"),
            (variable.dimensions, variable.shape, np.dtype(variable.dtype).newbyteorder("=")),
        )
        variable.set_auto_chartostring(False)
        with warnings.catch_warnings(action="ignore"):
            yield (path, "mask"), np.ma.getmaskarray(variable[...]).tobytes()
        variable.set_auto_maskandscale(False)
        yield (path, "values"), bits_of(np.asarray(variable[...]))
    for child in group.groups.values():
        yield from netcdf_facts(child)


def fill_of(dataset):
    """h5py makes one up where there is none, or it is a reference. Its 3.7 crashes on the default string."""
    kind = dataset.id.get_create_plist().fill_value_defined()
    if dataset.dtype.hasobject:
        can_tell = kind == h5py.h5d.FILL_VALUE_USER_DEFINED and h5py.check_string_dtype(dataset.dtype)
    else:
        can_tell = kind != h5py.h5d.FILL_VALUE_UNDEFINED
    return form_of(dataset.fillvalue) if can_tell else None


def hdf5_facts(thing, path="/", above=()):
    for name in thing.attrs:
        if name not in LINKS_OF_SCALES:
            stored = thing.attrs.get_id(name)
            yield (
                (path, "attribute", name),
                (form_of(thing.attrs[name], thing.file), stored.shape, h5py.check_string_dtype(stored.dtype)),
            )
    if thing in above:
        yield (path, "cycle"), above.index(thing)
    elif isinstance(thing, h5py.Group):
        yield (path, "names"), list(thing)
        for name in thing:
            link, child = thing.get(name, getlink=True), f"{path.rstrip('/')}/{name}"
            if isinstance(link, h5py.HardLink):
                yield from hdf5_facts(thing[name], child, (*above, thing))
            else:
                yield (child, "link"), repr(link)
    elif isinstance(thing, h5py.Dataset):
        form = (
            thing.shape,
            thing.maxshape,
            thing.dtype,
            thing.id.get_type().committed(),
            h5py.h5o.get_info(thing.id).rc,
        )
        yield (path, "form"), (*form, h5py.check_enum_dtype(thing.dtype), fill_of(thing))
        axes = thing.dims if thing.shape else []
        yield (path, "scales"), [[scale.name for scale in axis.values()] for axis in axes]
        yield (path, "values"), form_of(thing[()], thing.file)
    else:
        yield (path, "type"), thing.dtype


def seen_by_netcdf4(path):
    with netCDF4.Dataset(path) as file:
        return dict(netcdf_facts(file))


def seen_by_h5py(path):
    with h5py.File(path) as file, open(path, "rb") as raw:
        return dict(hdf5_facts(file)) | {("/", "user block"): raw.read(file.userblock_size)}


def differences(see, original, copy):
    """The things that differ, but for the two attributes that slabio adds."""
    before, after = see(original), see(copy)
    added = {key for key in after.keys() - before.keys() if key[-1] == "actual_range"}
    keys = (before.keys() | after.keys()) - added - {("/", "attribute", "_slabio")}
    return sorted(key for key in keys if before.get(key) != after.get(key))
