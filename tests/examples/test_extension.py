import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mxfront as mx

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "extension"
COMPILED = mx.accelerators()["array"] == "cython"
HAS_BUFFER = COMPILED or sys.version_info >= (3, 12)

SERIES = np.arange(12, dtype=np.float32).reshape(4, 3) ** 2
# Row i is a weighted sum of rows 0 to i.
SMOOTHED = np.array([[64, 0, 0, 0], [16, 48, 0, 0], [4, 12, 48, 0], [1, 3, 12, 48]]) @ SERIES / 64


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extension")
    for source in [EXAMPLE / "setup.py", *EXAMPLE.glob("*.pyx")]:
        shutil.copy(source, folder)
    variables = {"CFLAGS": "-O0 -g0", "PYTHONPATH": str(Path(mx.__file__).parents[1])}
    command = [sys.executable, "setup.py", "build_ext", "--inplace"]
    subprocess.run(command, cwd=folder, env=os.environ | variables, check=True)

    def load(name):
        (path,) = folder.glob(f"{name}.*.so")
        spec = importlib.util.spec_from_file_location(name, path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    return load


@pytest.mark.parametrize(
    ("name", "works"), [("smooth_buffer", HAS_BUFFER), ("smooth_pxd", COMPILED)]
)
def test_writes_through_a_view_or_refuses_the_twin(load, name, works):
    smooth_in_place = load(name).smooth_in_place
    whole = mx.nd.array(np.vstack([SERIES, SERIES]))
    if not works:
        with pytest.raises(TypeError):
            smooth_in_place(whole, 0.25)
        return
    version = whole._storage.version
    smooth_in_place(whole[4:], 0.25)
    np.testing.assert_array_equal(whole.asnumpy(), np.vstack([SERIES, SMOOTHED]))
    assert whole._storage.version > version
    assert whole._storage.exports == 0
    for wrong in (whole.astype("int32"), whole[0]):
        with pytest.raises(ValueError, match=r"dtype|dimensions|float32 matrix"):
            smooth_in_place(wrong, 0.25)


def test_buffer_route_through_numpy_works_everywhere(load):
    series = mx.nd.array(SERIES)
    load("smooth_buffer").smooth_in_place(np.asarray(series), 0.25)
    np.testing.assert_array_equal(series.asnumpy(), SMOOTHED)


@pytest.mark.skipif(not COMPILED, reason="the .pxd describes the compiled array")
def test_pxd_route_makes_an_array(load):
    series = mx.nd.array(SERIES)
    result = load("smooth_pxd").smoothed(series, 0.25)
    assert type(result) is mx.nd.NDArray
    np.testing.assert_array_equal((result + 0).asnumpy(), SMOOTHED)
    np.testing.assert_array_equal(series.asnumpy(), SERIES)


@pytest.mark.skipif(not COMPILED, reason="the .pxd describes the compiled array")
def test_pxd_route_reads_a_strided_view_and_refuses_to_write_one(load):
    module = load("smooth_pxd")
    series = mx.array_api.asarray(SERIES.T.copy()).T
    np.testing.assert_array_equal(module.smoothed(series, 0.25).asnumpy(), SMOOTHED)
    with pytest.raises(ValueError, match="contiguous"):
        module.smooth_in_place(series, 0.25)
