"""A recorded array where a number or a list usually stands, against finite differences."""

import numpy
import pytest

import mxfront as mx
from mxfront import array_api as xp
from mxfront import np

POINTS, GAPS = [0.2, 0.9, 2.5], [1, numpy.nan, numpy.inf, -numpy.inf]

CALLS = {
    "full": lambda s, x: np.full(2, s),
    "full_like": lambda s, x: np.full_like(x, s),
    "clip": lambda s, x: np.clip(x, s, s * 3),
    "where": lambda s, x: np.where(x > 0.5, s, 0),
    "pad": lambda s, x: np.pad(x, 1, constant_values=s),
    "pad_each_side": lambda s, x: np.pad(x, (1, 2), constant_values=(s, s * s)),
    "insert": lambda s, x: np.insert(x, 1, s),
    "interp": lambda s, x: np.interp(x, [0.5, 1], [s, 2], s * 2, s * s),
    "nan_to_num": lambda s, x: np.nan_to_num(np.array(GAPS, s.dtype), True, s, s * 2, s * s),
    "weights": lambda s, x: np.average(x, weights=[s, 1, 2]),
    "sum": lambda s, x: np.sum(x, initial=s),
    "prod": lambda s, x: np.prod(x, initial=s),
    "quantile": lambda s, x: np.quantile(x, [s, 0.1]),
    "trapezoid": lambda s, x: np.trapezoid(x, dx=s),
    "edges": lambda s, x: np.histogram(x * s, 2)[1],
    "given_edges": lambda s, x: np.histogram(x, x * s)[1],
    "list": lambda s, x: x * [s, 0.1, s * s],
    "nested_list": lambda s, x: np.concatenate([x[None], [[0.1, s, 2]]]),
    "numpys_pad": lambda s, x: numpy.pad(x, 1, constant_values=s),
    "numpys_sum": lambda s, x: numpy.sum(x, initial=s),
    "numpys_logspace": lambda s, x: numpy.logspace(s, 1, 3, base=s * 3),
    "add_at": lambda s, x: np.add.at(y := x.copy(), [0], s) or y,
    "copyto": lambda s, x: numpy.copyto(src=s, dst=(y := x.copy())) or y,
    "put": lambda s, x: numpy.put(y := x.copy(), [0], s) or y,
    "the_standards_clip": lambda s, x: xp.clip(xp.asarray(x), s, s * 3),
    "the_standards_diff": lambda s, x: xp.diff(xp.asarray(x), prepend=s),
}


def variable(value, dtype="float64"):
    s = np.array(value, dtype)
    s.attach_grad()
    return s


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_it_gets_its_gradient(call):
    s, x = variable(0.7), np.array(POINTS, "float64")
    with mx.autograd.record():
        y = call(s, x)
    y.backward()
    low, high = (call(np.array(0.7 + step, "float64"), x).sum().item() for step in (-1e-3, 1e-3))
    assert s.grad.item() == pytest.approx((high - low) / 2e-3, rel=1e-3)
    assert s.grad.item() != 0


def test_padding_with_a_recorded_zero():
    s, x = variable(0), variable(POINTS)
    with mx.autograd.record():
        y = np.pad(x, 2, constant_values=s)
    y.backward()
    assert s.grad.item() == 4


def test_a_list_with_a_recorded_float32_is_not_rounded_beside_float64():
    s = variable(2, "float32")
    with mx.autograd.record():
        y = np.array([3, 1], "float64") * [s, 0.1]
    y.backward()
    assert (y.tolist(), s.grad.item()) == ([6, 0.1], 3)


@pytest.mark.parametrize(
    "call",
    [
        lambda s, x: np.linalg.norm(x, s),
        lambda s, x: np.var(x, ddof=s),
        lambda s, x: np.interp(x, x, x, period=s),
        lambda s, x: np.histogram(x, weights=x * s),
        lambda s, x: np.pad(x, 1, "linear_ramp", end_values=s),
        lambda s, x: np.random.laplace(s),
        np.spacing,
    ],
)
def test_or_it_is_refused_before_anything_is_written(call):
    s, x = variable(0.7), np.array(POINTS, "float64")
    with mx.autograd.record(), pytest.raises(mx.MXNetError, match="no gradient"):
        call(s, x)
    assert x.tolist() == POINTS
