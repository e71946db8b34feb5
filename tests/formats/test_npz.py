"""MXNet 2.0's `.params` files, which are NumPy's `.npz` and `.npy`."""

import io
import zipfile

import numpy as np
import pytest
import scipy.sparse

import mxfront as mx

ARRAYS = {
    "arg:0.weight": np.arange(6, dtype="f4").reshape(2, 3),
    "scope/turned": np.arange(24).reshape(2, 3, 4).T,
    "swapped": np.arange(3, dtype=">f8"),
    "long": np.arange(70001, dtype="i4"),
    "flags": np.array([True, False]),
    "scalar": np.array(2, "f2"),
    "nothing": np.zeros((0, 2), "u1"),
}


class Pipe:
    def __init__(self, content):
        self.read = io.BytesIO(content).read


def saved(save, *args, **kwargs):
    stream = io.BytesIO()
    save(stream, *args, **kwargs)
    return stream.getvalue()


def zipped(name, content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(name, content)
    return stream.getvalue()


def claiming(shape):
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header)


@pytest.mark.parametrize("stream", [io.BytesIO, Pipe])
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_load_by_name(stream, save):
    loaded = mx.nd.load(stream(saved(save, **ARRAYS)))
    assert list(loaded) == list(ARRAYS)
    for name, array in ARRAYS.items():
        native = array.astype(array.dtype.type)
        np.testing.assert_array_equal(loaded[name].asnumpy(), native, strict=True)
    assert mx.nd.load(stream(saved(save))) == {}


def test_one_array_loads_as_a_list():
    [array] = mx.nd.load(Pipe(saved(np.save, ARRAYS["scope/turned"])))
    np.testing.assert_array_equal(array.asnumpy(), ARRAYS["scope/turned"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(np.savez, a=np.array([print])), "'a' is made of Python objects"),
        (saved(np.save, np.array([print])), "Python objects"),
        (saved(np.savez, a=np.ones(1, "c8")), "complex64, which is not supported"),
        (saved(scipy.sparse.save_npz, scipy.sparse.csr_array(np.eye(2))), "is sparse"),
        (zipped("a.npy", claiming((2**40,))), "needs 4,398,046,511,104 bytes"),
        (claiming((-1, -1)), "impossible shape"),
        (zipped("a.npy", b"something else"), "no header"),
        (zipped("net.params", b""), "unpack it first"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_load_is_named(content, message):
    with pytest.raises(mx.MXNetError, match=message):
        mx.nd.load_frombuffer(content)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_damage_anywhere_is_an_error_or_harmless(save):
    content = saved(save, a=np.arange(3.0))
    for place in range(len(content)):
        with pytest.raises(mx.MXNetError):
            mx.nd.load_frombuffer(content[:place])
        damaged = bytearray(content)
        damaged[place] ^= 0x41
        try:
            loaded = mx.nd.load_frombuffer(damaged)
        except mx.MXNetError:
            continue
        assert {name: x.asnumpy().tolist() for name, x in loaded.items()} == {"a": [0, 1, 2]}
