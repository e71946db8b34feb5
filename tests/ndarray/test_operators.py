"""Python's operators, reductions and changes of shape, against MXNet's recorded answers."""

from functools import partial
from itertools import product

import pytest

from tests.ndarray.support import NUMBERS, PRELUDE, lines
from tests.oracle import Cases

pytestmark = pytest.mark.filterwarnings("ignore:relu has no attributes")

cases = Cases(__file__)
test_matches_mxnet = cases.test()

ARITHMETIC = """
I([7, -7]) / I([2, 2]), I([7, -7]) / 2, 7 / I([2, -2])
I([7, -7]) * 0.5, I([7, -7]) * 1.5, I([7, -7]) + 0.9, 0.9 - I([7, -7])
A([7, -7, 7, -7]) % A([3, 3, -3, -3]), I([7, -7, 7, -7]) % I([3, 3, -3, -3])
A([7]) % 0, I([7]) % 0, 7 % A([0]), 7 % I([0])
I([2]) ** -1, I([9]) ** 0.5, 2 ** I([3]), 2 ** A([0.5])
I([2**53 + 1], "int64") + 0, I([0], "int64") + 16777217, I([0]) + 16777217
I([1], "float64") * 0.1 == I([0.1], "float64"), A([0.1]) == 0.1, I([0.1], "float16") == 0.1
I([250], "uint8") + 10, -I([1], "uint8"), I([1], "uint8") + -2, I([1], "int8") + 300
v * np.float64(2), np.float64(2) * v, v * np.int8(2), np.float32(1) - v, v + True
np.float32(25) < v, v / np.float16(2), I([1]) + np.int64(1)
v * float("inf"), v * float("nan"), v / 0, 0 / A([0]), v * 1e39, v + 2**70
abs(-v), -m, abs(I([-3, 3])), -I([0.5], "float16")
m + A([1, 2, 3]), m * A([[1], [2]]), A([2]) - m, t / nd.ones((3, 1))
m + v
v + v.astype("float64")
v + v.astype("int32")
v + np.ones(4)
np.ones(4) + v
v + [1, 1, 1, 1]
v * "2"
v - None
v * 1j
nd.add(1, 2), nd.subtract(1, 2), nd.multiply(2, 3), nd.divide(1, 2), nd.maximum(1, 2)
nd.add(v, 1), nd.subtract(1, v), nd.multiply(m, m[0]), nd.divide(1, v), nd.true_divide(v, 2)
nd.modulo(v, 7), nd.modulo(70, v), nd.power(v, 2), nd.power(2, m), nd.negative(v)
nd.maximum(v, 25), nd.minimum(25, v), nd.maximum(A([np.nan, 1]), A([1, np.nan]))
nd.elemwise_add(m, A([1, 2, 3]))
nd.relu(A([np.nan])), nd.sign(A([np.nan])), nd.clip(A([np.nan]), 0, 1)
nd.sqrt(I([8])), nd.exp(I([1]))
nd.dot(v, v), nd.dot(m, m.T), nd.dot(nd.ones((2, 3, 4)), nd.ones((4, 5, 6))).shape
"""

COMPARISONS = """
v > 15, 15 > v, v == 20, v != 20, v <= v[::-1], m >= A([1, 2, 3])
I([1, 2]) == 1, I([1, 2], "uint8") > I([2, 1], "uint8")
nd.equal(v, 20), nd.not_equal(20, v), nd.greater(25, v), nd.lesser_equal(m, m[0])
nd.greater_equal(v, 20), nd.lesser(20, v), nd.equal(1, 1), nd.greater(1, 2)
nd.logical_and(v, v - 10), nd.logical_or(m, 0), nd.logical_xor(1, m), nd.logical_not(m)
v == None
v == "a"
v > v.astype("int32")
"""

IN_PLACE = """
k = v; v += 1; v -= A([2]); v *= 2; v /= v[::-1]; k is v, k
k = v; v %= 3; k is v, k
k = v; v **= 2; k is v, k, v
k = m[1]; k += 10; m
k = I([7, -7]); k /= 2; k *= 2.9; k
m += m[0].copy(); m *= A([[1], [2]]); m
v += v; v
v += nd.ones((2, 4)); v
v += nd.ones(3); v
v += I([1]); v
v += np.ones(4); v
k = nd.zeros(4); nd.relu(v, out=k) is k, k
nd.broadcast_add(m, m, out=m), nd.sum(m, axis=0, out=m[0]), m
nd.relu(v, out=nd.zeros(3))
nd.relu(v, out=nd.zeros(4, dtype="int32"))
"""

CALLS = """
nd.sum(m, axis="1"), nd.sum(m, axis=[1], keepdims=1), nd.sum(m, axis=None, name="x")
nd.sum(m, 1), nd.sum(m, 1, True), nd.sum(data=m, axis=np.int64(0), keepdims="True")
nd.Activation(data=-v, act_type="relu"), nd.Activation(v, "relu"), nd.op.relu(v)
nd.sum(m, foo=1)
nd.relu(m, foo=1)
nd.relu(np.ones(2))
nd.relu(sym.var("x"))
nd.relu()
nd.Activation(m)
nd.Activation(m, act_type="nope")
[cls.__name__ for cls in mx.base.MXNetError.__mro__], mx.MXNetError is mx.base.MXNetError
"""

REDUCTIONS = """
m.sum(), v.sum(axis=0), m.sum(axis=()), m.sum(axis=0, exclude=True), m.sum(keepdims=True)
m.sum(axis=(0, 1), exclude=True), m.sum(axis=(), exclude=True), m.sum(axis=(1, 0))
m.sum(axis=5)
m.sum(axis=-3)
m.sum(axis=(0, 0))
v.norm(), m.norm(axis=1), m.norm(ord=1, axis=0, keepdims=True)
A([1e8, 1, 1, 1, 1, 1, 1, 1, 1, -1e8]).sum()
I([200, 200], "uint8").sum(), I([1, 2]).mean(), I([-1, -2]).mean(), I([True, True], "bool").sum()
I([2**62, 1], "int64").sum(), I([2**31 - 1, 1]).sum(), I([100, 3], "int8").prod()
x = A([1, np.nan, 3]); x.max(), x.min(), x.sum(), x.argmax(0), x.argmin(0)
A([-np.inf, -np.inf]).max(), A([np.inf]).min(), A([np.inf, 1]).sum()
m.argmax(axis=1), m.argmax(), I([1, 5, 2]).argmax(axis=0), A([2, 2, 1, 1]).argmin(0)
t.argmax(axis=-2, keepdims=True), t.argmin(axis=0)
"""

RESHAPES = """
[t.reshape(s).shape for s in (24, -1, (4, 6), [2, -1], (0, -1), (-1, 0), (0, 0, 0), (-2,))]
[t.reshape(*s).shape for s in ((-2, 1), (2, -2), (-3, 0), (0, -3), (-3, -2), (1, -1, 1))]
[t.reshape(s).shape for s in ((-4, 1, 2, -2), (0, 0, -4, -1, 2), (2, -4, 3, -1, -2))]
[t.reshape(s, reverse=True).shape for s in ((-1, 0), (0, -1), (-3, 0), (-1, 0, 0), (-2, 4))]
t.reshape(shape=(6, 4)), t.reshape(np.int64(4), np.int32(6)).shape, nd.reshape(m, (3, -1))
nd.reshape(t, shape=(0, -3)).shape, nd.Reshape(t, shape="(-1, 0)", reverse=True).shape
m.reshape(2, 2)
m.reshape(4, -1)
m.reshape(7)
m.reshape(-1, -1)
m.reshape(0, 0, 0)
m.reshape(-4, 3, -1, 0)
m.reshape(0, -3)
m.reshape()
m.reshape(6, foo=1)
m.reshape(2.0, 3)
m.reshape_like(nd.ones((3, 2))), t.flatten(), v.flatten()
"""

SHAPES = """
m.T, v.T, t.T.shape, m.transpose(), t.transpose((1, 0, 2)), t.transpose(axes=(0, 2, 1)).shape
m.swapaxes().shape, t.swapaxes(0, 2)
m.expand_dims(0).shape, m.expand_dims(-1).shape, m.expand_dims(axis=1, inplace=True).shape
m.expand_dims(4)
nd.ones((1, 1)).squeeze(), nd.ones((1, 2, 1)).squeeze(axis=-1), nd.ones((1, 2, 1)).squeeze()
m.squeeze(axis=0)
m[0].broadcast_to((2, 3)), A([[1], [2]]).broadcast_to((2, 2)), A([[1]]).broadcast_like(m)
nd.ones((1, 3)).broadcast_to((2, 0))
m.broadcast_to((4, 3))
m.broadcast_to((3,))
nd.concat(m, m), nd.concat(v, v, dim=0)
nd.concat(v, v)
nd.concat([m, m], dim=0)
nd.concat(v, v.astype("int32"), dim=0)
nd.split(m, 3), nd.split(m, 1), m.split(2, axis=0, squeeze_axis=True)
t.slice_axis(1, 1, None), m.slice((0, 1), (None, 3))
"""

for block in (ARITHMETIC, COMPARISONS, IN_PLACE, CALLS, REDUCTIONS, RESHAPES, SHAPES):
    cases.snippets(*lines(block), setup=PRELUDE)

AXES = (
    {},
    {"axis": 0},
    {"axis": -1, "keepdims": True},
    {"axis": (0, 2)},
    {"axis": 1, "exclude": True},
)


def reductions(method, dtype, mx):
    x = mx.nd.array([[[1, 2], [3, 1], [2, 2]], [[1, 4], [2, 1], [1, 3]]], dtype=dtype)
    return [getattr(x, method)(**axes) for axes in AXES]


for method, dtype in product(("sum", "mean", "prod", "max", "min"), NUMBERS):
    cases.add(partial(reductions, method, dtype), f"{method} of {dtype}")
