"""The rows reach every operator, and the checks on them can fail."""

import importlib
from pathlib import Path

import numpy as np
import pytest

import mxfront as mx
from mxfront._ir import control
from mxfront._ops.registry import all_operators, find
from tests.ops import checks
from tests.ops.rows import Rows

OPERATORS = dict(all_operators())
# These run code that a user supplies, so `tests/operator` and `test_function.py` reach them.
USERS = {find(name) for name in ("Custom", "_custom_gradient", "_CustomFunction")}
# The VM carries these out, so `tests/graph` reaches them.
USERS |= {*control.INSTRUCTIONS, *control.LOWERED, find("_blank_rows"), find("_tied"), find("_fit")}
# These hold subgraphs, so `tests/ir/test_mxnet_int8.py` reaches them.
USERS |= {operator for name, operator in OPERATORS.items() if name.startswith("_sg_")}


def all_rows():
    for path in sorted(Path(__file__).parent.glob("test_*.py")):
        cases = getattr(importlib.import_module(f"tests.ops.{path.stem}"), "cases", None)
        if isinstance(cases, Rows):
            yield from (row for row in cases.rows if row.refusal is None)


def test_every_operator_has_a_row():
    reached = USERS | {find(row.operator) for row in all_rows()}
    assert {operator.name for operator in set(OPERATORS.values()) - reached} == set()


def test_every_public_operator_is_compared_with_mxnet():
    reached = USERS | {find(row.operator) for row in all_rows() if row.options.oracle}
    # MXNet cannot be given the states of these as inputs, so `test_layers` compares them.
    reached |= {find("BatchNorm_v1"), find("IdentityAttachKLSparseReg")}
    others = set(OPERATORS.values()) - reached
    assert {operator.name for operator in others if not operator.name.startswith("_")} == set()


def test_every_operator_has_a_gradient_or_says_that_it_has_none():
    for operator in set(OPERATORS.values()) - USERS:
        assert bool(operator.gradients) == operator.traits.get("differentiable", True), operator


@pytest.mark.parametrize(
    ("function", "order"),
    [
        (lambda x: x * mx.nd.BlockGrad(x), 1),
        # Equal to x * x in value and slope, but its slope is a constant.
        (lambda x: mx.nd.BlockGrad(x) * (2 * x - mx.nd.BlockGrad(x)), 2),
    ],
)
def test_a_wrong_derivative_is_caught(monkeypatch, function, order):
    table = Rows(__file__)
    table("square", (2, 3))
    (row,) = table.rows
    monkeypatch.setattr(type(row), "call", lambda self, namespace, inputs: function(*inputs))
    np.testing.assert_allclose(
        row.outputs(mx, [mx.nd.array([3])])[0].asnumpy(), 9, err_msg="the values are right"
    )
    with pytest.raises(AssertionError, match=f"order {order}"):
        checks.check_derivatives(row)
