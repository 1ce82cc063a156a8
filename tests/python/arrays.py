"""Reads files with the stock Python libraries."""

import netCDF4
import numpy as np

# What tests/programs/scenario.cpp writes.
SCENARIO_MATRIX = np.arange(1.0, 40 * 40 + 1).reshape(40, 40)
SCENARIO_FIELD = (np.arange(1, 61) + 100 * np.arange(5)[:, None]).astype("f4").reshape(5, 6, 10)
SCENARIO_FIELD[:, 4:, 1::2] = netCDF4.default_fillvals["f4"]  # never written


def stored(path, name):
    """A variable as netCDF4 reads it, unmasked; HDF5's compound complex numbers as pairs, like NetCDF's."""
    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        values = np.asarray(file[name][...])
    return np.stack([values["r"], values["i"]], axis=-1) if values.dtype.names else values


def same_bits(a, b):
    def native(array):
        return np.asarray(array).astype(np.asarray(array).dtype.newbyteorder("="))

    a, b = native(a), native(b)
    return (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())
