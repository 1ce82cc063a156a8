import lzma

import numpy as np
import pytest

from arrays import same_bits, stored
from programs import SOURCE, every_format, info, run

YAMBO_KERNEL = SOURCE.parent / "shared" / "data" / "yambo" / "ndb.BS_PAR_Q1.xz"


@pytest.fixture(scope="module", params=["yambo", "model"])
def kernel(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "ndb.BS_PAR_Q1"
    if request.param == "model":
        run("bse_kernel", path, ranks=2)
    elif YAMBO_KERNEL.exists():
        path.write_bytes(lzma.decompress(YAMBO_KERNEL.read_bytes()))
    else:
        pytest.skip("Yambo's kernel is not in ../shared/data/yambo")
    return path


@every_format
@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_kernel_is_rewritten_bit_for_bit(kernel, tmp_path, ranks, extension):
    out = tmp_path / f"out.{extension}"
    run("bse_kernel", kernel, out, ranks=ranks)
    original = stored(kernel, "BSE_RESONANT")
    triangle = np.tril_indices(len(original))
    assert same_bits(stored(out, "BSE_RESONANT")[triangle], original[triangle])
    for name in ("BS_EH_ENERGIES", "BS_TABLE"):
        assert same_bits(stored(out, name), stored(kernel, name))
    variable = info(out)["variables"]["BSE_RESONANT"]
    assert variable["written_fraction"] == 1
    assert variable["stats"]["min"] == original[triangle].min(axis=0).tolist()
    assert variable["stats"]["max"] == original[triangle].max(axis=0).tolist()


def test_without_input_it_computes_a_kernel_on_uneven_ranks(tmp_path):
    lines = run("bse_kernel", ranks=2, cwd=tmp_path).stdout.splitlines()
    assert len({line.split()[3] for line in lines}) == 2
    values = stored(tmp_path / "kernel.nc", "BSE_RESONANT")
    row, column = np.tril_indices(len(values))
    expected = -0.01 / (1 + row - column) * np.exp(0.1j * (row - column))
    np.testing.assert_allclose(values[row, column] @ [1, 1j], expected, rtol=1e-3)


def test_input_that_is_no_kernel_is_refused(tmp_path):
    run("scenario", "write", "in.nc", 8, 100, cwd=tmp_path)
    assert "BSE_RESONANT" in run("bse_kernel", "in.nc", "out.nc", ranks=2, status=1, cwd=tmp_path).stderr
    assert not (tmp_path / "out.nc").exists()
