"""`mx.operator.op`, and what a CustomOp's faults look like."""

from __future__ import annotations

import inspect

import numpy as np
import pytest

import mxfront as mx
from mxfront._ops.registry import OPERATORS, all_operators


@pytest.fixture(autouse=True)
def _restore_table():
    known = set(all_operators())
    yield
    for name in OPERATORS.keys() - known:
        del OPERATORS[name]
        for module in (mx.nd, mx.sym):
            vars(module).pop(name, None)


def test_an_operator_serves_arrays_symbols_files_and_every_order():
    @mx.operator.op(shape="same")
    def swish(data, *, beta: float = 1.0):
        """Return x * sigmoid(beta * x)."""
        return data / (1 + np.exp(-beta * data))

    @swish.gradient
    def _(F, grad, out, data, *, beta):
        return grad * (beta * out + F.sigmoid(beta * data) * (1 - beta * out))

    x = mx.nd.array([-1, 0.5], dtype="float64")
    x.attach_grad()
    answers = []
    for function in (lambda: mx.nd.swish(x, 2), lambda: x * mx.nd.sigmoid(2 * x)):
        with mx.autograd.record():
            y = function()
            (slope,) = mx.autograd.grad(y, x, create_graph=True)
        slope.backward()
        answers.append([y.asnumpy(), slope.asnumpy(), x.grad.asnumpy()])
    np.testing.assert_allclose(*answers)

    symbol = mx.sym.load_json(mx.sym.swish(mx.sym.var("x"), beta=2).tojson())
    assert symbol.infer_shape(x=(2, 3))[1] == [(2, 3)]
    np.testing.assert_allclose(symbol.eval(x=x)[0], answers[0][0])
    assert list(inspect.signature(mx.nd.swish).parameters)[:2] == ["data", "beta"]
    assert mx.sym.swish.__doc__.startswith("Return x * sigmoid")
    with pytest.raises(mx.MXNetError, match="did you mean 'beta'"):
        mx.nd.swish(x, betta=1)


def test_shapes_dtypes_and_several_outputs():
    @mx.operator.op(
        outputs=2,
        shape=lambda data, *, k: [(k,), (k,)],
        dtype=lambda data: [data, "int64"],
        differentiable=False,
    )
    def least(data, *, k: int):
        order = np.argsort(data, axis=None)[:k]
        return data.flat[order], order

    values, places = mx.nd.least(mx.nd.array([[3, 1], [2, 5]]), k=2)
    assert (values.tolist(), places.tolist(), places.dtype) == ([1, 2], [1, 2], np.int64)
    assert mx.sym.least(mx.sym.var("x"), k=3).infer_shape(x=(4, 4))[1] == [(3,), (3,)]


def test_a_bare_kernel_runs_but_has_no_gradient():
    @mx.operator.op
    def distinct(data):
        return np.unique(data)

    x = mx.nd.array([2, 1, 2])
    x.attach_grad()
    with mx.autograd.record():
        y = mx.nd.distinct(x)
    assert y.tolist() == [1, 2]
    with pytest.raises(mx.MXNetError, match="distinct: it has no gradient"):
        y.backward()


def test_faults_in_a_declaration_are_named():
    with pytest.raises(ValueError, match="already"):
        mx.operator.op(name="relu")(lambda data: data)
    with pytest.raises(TypeError, match="k needs an annotation"):
        mx.operator.op(name="untyped")(lambda data, *, k: data)
    mx.operator.op(name="shrunk", shape="same")(lambda data: data[1:])
    with pytest.raises(mx.MXNetError, match=r"inferred shape \(3,\), but the kernel gave \(2,\)"):
        mx.nd.shrunk(mx.nd.ones(3))


def test_a_custom_operators_exception_keeps_its_cause():
    class Failing(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            raise KeyError("lost")

    @mx.operator.register("failing")
    class Prop(mx.operator.CustomOpProp):
        def create_operator(self, ctx, shapes, dtypes):
            return Failing()

    with pytest.raises(mx.MXNetError, match="forward of 'failing' raised KeyError") as caught:
        mx.nd.Custom(data=mx.nd.ones(1), op_type="failing")
    assert isinstance(caught.value.__cause__.__cause__, KeyError)


@pytest.mark.parametrize(
    "use",
    [
        lambda: mx.nd.contrib.dgl_subgraph(mx.nd.ones(1)),
        lambda: mx.sym.contrib.hawkesll(name="h"),
        lambda: mx.nd.contrib.intgemm_maxabsolute(mx.nd.ones(1)),
        lambda: mx.nd.sparse.csr_matrix((2, 2)),
        lambda: mx.nd.ones(2).tostype("csr"),
        lambda: mx.sym.load_json(
            mx.sym.relu(mx.sym.var("x")).tojson().replace('"relu"', '"_contrib_hawkesll"')
        ),
    ],
)
def test_what_is_left_out_says_so(use):
    with pytest.raises(mx.MXNetError, match="not supported"):
        use()
