"""`autograd.Function`, `get_symbol`, and the freeing of the tape."""

import weakref

import numpy as np
import pytest

import mxfront as mx
from mxfront import autograd, nd


class Exponential(autograd.Function):
    def forward(self, x):
        y = nd.array(np.exp(x.asnumpy()))
        self.save_for_backward(y)
        return y

    def backward(self, dy):
        return dy * self.saved_tensors[0]


def variable(values):
    x = nd.array(values)
    x.attach_grad()
    return x


def test_a_function_of_its_saved_output_has_a_second_derivative():
    x = variable([0, 1])
    with autograd.record():
        (slope,) = autograd.grad(Exponential()(x * 2), x, create_graph=True)
    slope.backward()
    np.testing.assert_allclose([slope, x.grad], np.outer([2, 4], np.exp([0, 2])), rtol=1e-6)


def test_an_input_that_is_returned_keeps_its_own_gradient():
    class Reversed(autograd.Function):
        def forward(self, x, y):
            return x, y.astype("float64")

        def backward(self, dx, dy):
            dx *= -1
            return dx, dy

    x, y = variable([1, 2]), variable([3])
    with autograd.record():
        same, _ = Reversed()(x, y)
        total = same * 3 + x
    total.backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([-2, -2], [0])


def test_a_function_serves_one_call_and_its_gradients_are_checked():
    class Wrong(Exponential):
        def backward(self, dy):
            return dy.sum()

    x, function = variable([1, 2]), Wrong()
    with autograd.record():
        y = function(x)
    with pytest.raises(AssertionError, match="one call"):
        function(x)
    with pytest.raises(mx.MXNetError, match=r"Wrong.backward: expected .* \(2,\), got \(1,\)"):
        y.backward()


def test_backward_frees_saved_values_as_it_passes_them():
    class Probe(autograd.Function):
        def forward(self, x):
            return x + 0

        def backward(self, dy):
            alive.append(late() is not None)
            return dy

    x, alive = variable([1, 2]), []
    with autograd.record():
        saved = Probe()(x) + 1
        y = nd.log(saved)
    late = weakref.ref(saved._storage)
    del saved
    y.backward(retain_graph=True)
    y.backward()
    assert alive == [True, False]


def test_the_tape_keeps_only_what_a_gradient_reads():
    x = variable([1, 2])
    with autograd.record():
        between = x + 1
        y = between * nd.array([3, 4])  # The gradient of `between` reads only the constant.
    unneeded = weakref.ref(between._storage)
    del between
    assert unneeded() is None
    y.backward()
    assert x.grad.tolist() == [3, 4]


def test_the_recorded_symbol_computes_the_same():
    x, constant = variable([1, 2, 3]), nd.array([4, 5])
    with autograd.record():
        y = (x * x)[1:] * constant + 1
    symbol = mx.sym.load_json(autograd.get_symbol(y).tojson())
    assert symbol.list_arguments() == ["var0", "var1"]
    assert symbol.eval(var0=x, var1=constant)[0].tolist() == [17, 46]


def test_a_nan_passes_back_through_relu():
    x = mx.nd.array([np.nan, -1, 0, np.inf])
    x.attach_grad()
    with mx.autograd.record():
        y = mx.nd.relu(x)
    y.backward()
    np.testing.assert_array_equal(x.grad.asnumpy(), [np.nan, 0, 0, 1])
