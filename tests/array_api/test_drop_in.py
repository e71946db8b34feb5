"""Lines from NumPy programs print the same with either import."""

import copy
import hashlib
import inspect
import io
import pickle
import sys
import weakref
from importlib import import_module

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api as xp

LINES = """
np.ndarray((2, 3), np.int8).shape, np.ndarray(2, float, buffer=v), isinstance(a, np.ndarray)
setattr(v, "dtype", np.int64), v, setattr(a, "shape", (3, -1)), a, a.strides, a.nbytes
a.flags, a.T.flags, a.flags == a.copy().flags, a.flags == a[:].flags, a[0].base is a
a.flat[1:3], a.flat[a.ravel() > 1], list(a.T.flat), a.flat.base is a, a.flat == 1, len(a.flat)
a.flat.__setitem__(a.ravel() > 3, 0), a.T.flat.copy(), setattr(v, "flat", 7), v, np.sum(a.flat)
np.frombuffer(bytes(8)).setflags(write=True)
(x := np.frombuffer(bytearray(8))).setflags(write=False), x.setflags(write=True), x.fill(1), x
a.setflags(write=False), a[0].setflags(write=True)
sys.getsizeof(np.zeros(1000)) > 8000 > sys.getsizeof(np.zeros(1000)[:])
again(a.T), again(a.T).flags.f_contiguous, again(a[:, ::2]).strides, copy.deepcopy(a.T).strides
again(np.sin) is np.sin, copy.deepcopy(np.sum) is np.sum, again(np.add.reduce)(a)
again(np.random.default_rng(1)).normal(size=2), np.random.default_rng(1).spawn(2)[1].random(2)
np.random.RandomState(1).permutation(v), np.random.default_rng(1).permuted(a, axis=1, out=a) is a
np.save(file := io.BytesIO(), a.T), file.seek(0), np.load(file)
np.ma.masked_array(a, a > 2) + a, a + np.ma.masked_array(a, a > 2)
np.array(["a", "b"])[v[:2] > 0], np.rec.fromarrays([v, v]), np.arange(2) // np.array(1.0)
np.arange(2).astype("m8[D]") // np.array(2.0), np.datetime64("2020") + np.arange(2)
inspect.signature(np.sum), inspect.isroutine(np.sum), np.sum.__qualname__, a.sum.__name__
np.random.Generator.normal.__doc__, np.sort.__doc__[-99:], np.add.nin, np.polynomial.Polynomial(v)
np.diff(items := [1, 2], n=0) is items, np.testing.assert_equal(a, a)
np.testing.assert_raises(TypeError, lambda x: len(x) if type(x) is not np.ndarray else -"", v)
np.vstack(row for row in a)
np.maximum(v, 1, out=v), np.asarray(a) is a, a.real is a, a[np.array([[0, 1], [1, 0]]).T].strides
np.asarray(Holder(v)), np.stack([Holder(v), v]), v + Holder(v), np.sin(Holder(v))
(x := heir(np)(v))[1:].unit, (x + 1).unit, x.view(np.ndarray), isinstance(x, np.ndarray)
np.ndarray.__add__(v, 1), heir(np)(v) * v, np.ndarray.tolist(heir(np)(v)), np.ndarray.sum(a)
"""


class Holder:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


def heir(library):
    class Lengths(library.ndarray):
        def __new__(cls, values):
            return library.asarray(values).view(cls)

        def __array_finalize__(self, source):
            self.unit = getattr(source, "unit", "m")

        def __getitem__(self, key):
            return library.ndarray.__getitem__(self, key)

        def __array_ufunc__(self, ufunc, method, *inputs, **kwargs):
            plain = map(library.asarray, inputs)
            return super().__array_ufunc__(ufunc, method, *plain, **kwargs).view(Lengths)

    return Lengths


def outcome(line, library):
    scope = {
        "np": library,
        "a": library.array([[0.0, 1, 2], [3, 4, 5]]),
        "v": library.arange(3.0),
        "again": lambda value: pickle.loads(pickle.dumps(value)),
        **{each.__name__: each for each in (copy, inspect, io, sys, Holder, heir)},
    }
    try:
        return repr(eval(line, scope))
    except (TypeError, ValueError) as error:
        return type(error), str(error)


@pytest.mark.parametrize("line", LINES.strip().splitlines())
def test_line(line):
    assert outcome(line, xp) == outcome(line, np)


@pytest.mark.parametrize(
    "path",
    ["", ".linalg", ".fft", ".random", ".random.mtrand", ".lib.scimath", ".ma", ".testing"],
)
def test_every_public_name_is_there(path):
    scope = {}
    exec(f"from mxfront.array_api{path} import *", scope)
    assert set(import_module(f"numpy{path}").__all__) <= scope.keys()


def test_an_array_has_every_public_attribute():
    assert [
        name for name in dir(np.ndarray) if name[0] != "_" and not hasattr(xp.eye(2), name)
    ] == []


@pytest.mark.skipif(
    mx.accelerators()["numeric"] != "cython" and sys.version_info < (3, 12),
    reason="a Python class has no buffer before 3.12",
)
def test_plain_bytes_are_lent_unless_pytorch_could_mistake_them(monkeypatch):
    x = xp.arange(6.0).reshape(2, 3)
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    assert hashlib.sha256(x).digest() == hashlib.sha256(np.arange(6.0)).digest()
    with pytest.raises((BufferError, ValueError)):
        hashlib.sha256(x.T)
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(BufferError, match="memoryview"):
        hashlib.sha256(x)
    assert x._storage.exports == 0


def test_tanh_of_a_complex_infinity_is_the_standards():
    (value,) = xp.tanh(xp.array([complex(np.inf, 2)]))
    assert (value, np.signbit(value.imag)) == (1, False)


def test_a_vectorized_function_is_not_kept():
    def double(x):
        return 2 * x

    assert xp.frompyfunc(double, 1, 1)(xp.arange(2)).tolist() == [0, 2]
    reference = weakref.ref(double)
    del double
    assert reference() is None
