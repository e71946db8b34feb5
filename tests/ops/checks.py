"""What must hold for every row, besides giving MXNet's answer.

- A symbol infers the shapes and dtypes that arrays get, and its executor gives the same values
  and gradients.
- With one size of one input unknown, inference says nothing false.
- Inputs are left as they were, but for those that the operator declares it writes to.
- Derivatives of the first three orders agree with finite differences, in float64.
- The same rules build a gradient graph, for which the reference evaluator gives the tape's values.
- A batching rule gives what a loop over the examples does, whichever inputs are mapped.
"""

import numpy as np
import pytest

import mxfront as mx
from mxfront._ir.gradient import differentiate
from mxfront._ir.graph import Graph
from mxfront._ops import random_state
from mxfront._ops.operation import Operation
from mxfront._ops.registry import find
from mxfront._ops.rules import BATCHED
from tests.ops.rows import to_arrays
from tests.oracle.answers import assert_same, snapshot
from tests.vm.reference import evaluate

# The third order is the first to use the rules of the operators that only the second brings in.
ORDERS = 3
STEP = 1e-6


def check(row):
    if row.refusal is not None:
        check_refusal(row)
        return
    arrays = to_arrays(mx, row.values())
    random_state.seed(0)
    outputs = row.outputs(mx, arrays)
    check_inputs_are_kept(row, arrays)
    if not outputs:
        return  # It only writes to its inputs, so it has no symbol.
    check_symbol(row, outputs)
    if find(row.operator) in BATCHED:
        check_batching(row)
    if row.options.static:
        check_partial_inference(row, outputs)
    if _has_gradient(row) and row.options.dtype != "float16":
        check_derivatives(row)
        check_gradient_graph(row)


def check_batching(row):
    def function(*arrays):
        return row.outputs(mx, arrays)

    values, count = row.values(), len(row.inputs)
    if any(not value.ndim for value in values):
        return  # An example of `mx.nd` has at least one axis.
    batches = [np.stack([x, np.flip(x), np.roll(x, 1)]) for x in values]
    for mapped in {tuple(range(count)), (0,), (count - 1,)}:
        axes = [0 if i in mapped else None for i in range(count)]
        given = to_arrays(mx, [(batches if i in mapped else values)[i] for i in range(count)])
        examples = ([x[k] if i in mapped else x for i, x in enumerate(given)] for k in range(3))
        try:
            expected = [function(*example) for example in examples]
        except mx.base.MXNetError:
            continue  # The rearranged values do not suit it.
        for found, *rows in zip(mx.graph.vmap(function, axes)(*given), *expected, strict=True):
            assert_same(snapshot(found), snapshot(mx.nd.stack(*rows)), rtol=2e-3, atol=1e-5)


def check_refusal(row):
    with pytest.raises(mx.base.MXNetError, match=row.refusal) as caught:
        row.outputs(mx, to_arrays(mx, row.values()))
    assert find(row.operator).name in str(caught.value)


def _operation(row):
    operator = find(row.operator)
    count = {"num_args": len(row.inputs)} if operator.counts_inputs else {}
    return Operation(operator, count | row.attributes)


def check_inputs_are_kept(row, arrays):
    mutated = _operation(row).mutated
    for position, (array, value) in enumerate(zip(arrays, row.values(), strict=True)):
        if position not in mutated:
            np.testing.assert_array_equal(array.asnumpy(), value, f"input {position} was changed")


def check_symbol(row, outputs):
    values = {str(i): value for i, value in enumerate(row.values())}
    if any(0 in array.shape for array in (*values.values(), *outputs)):
        return  # To a symbol, 0 is an unknown size.
    symbol = row.symbol(mx)
    if row.options.static:
        shapes = symbol.infer_shape(**{name: value.shape for name, value in values.items()})[1]
        assert shapes == [output.shape for output in outputs]
    dtypes = symbol.infer_type(**{name: value.dtype for name, value in values.items()})[1]
    assert dtypes == [output.dtype for output in outputs]

    answers = []
    for run in (row.on_symbols, row.on_arrays):
        random_state.seed(0)
        answers.append(snapshot(run(mx, backward=_has_gradient(row))))
    assert_same(*answers, rtol=1e-6, atol=1e-6)


def _has_gradient(row):
    return bool(row.options.gradient and row.varied and row.options.dtype.startswith("float"))


def check_partial_inference(row, outputs):
    operation = _operation(row)
    inputs = [value.shape for value in row.values()]
    actual = [*inputs, *(output.shape for output in outputs)]
    hidden = [None] * (operation.num_outputs - len(outputs))
    for position, shape in enumerate(inputs):
        vaguer = [(*shape[:axis], None, *shape[axis + 1 :]) for axis in range(len(shape))]
        for vague in [None, *vaguer]:
            for known in (inputs + [None] * len(outputs), actual.copy()):
                known[position] = vague
                deduced = list(operation.deduce_shapes(known + hidden, 1, True))
                # A hidden input may be inferred in another of the forms that are accepted.
                del deduced[position]
                others = actual[:position] + actual[position + 1 :]
                for claim, truth in zip(deduced, others, strict=False):
                    assert _describes(claim, truth), f"from {known}, inferred {claim} for {truth}"


def _describes(claim, shape):
    if claim is None:
        return True
    pairs = zip(claim, shape, strict=True)
    return len(claim) == len(shape) and all(size in (None, truth) for size, truth in pairs)


def check_gradient_graph(row):
    arrays, training = to_arrays(mx, row.values()), row.options.training
    for position in row.varied:
        arrays[position].attach_grad()
    random_state.seed(0)
    with mx.autograd.record(training):
        outputs = row.outputs(mx, arrays)
        heads = [output for output in outputs if output._entry is not None]
    if not heads or any(0 in array.shape for array in (*arrays, *outputs)):
        return
    mx.autograd.backward(heads, [output.detach() for output in heads], train_mode=training)

    graph = row.symbol(mx)._graph
    variables = {int(node.name): node for node in graph.inputs}
    gradients = differentiate(graph, [variables[i] for i in row.varied], graph.heads, training)
    values = to_arrays(mx, row.values())
    random_state.seed(0)
    with mx.autograd.pause(training):
        found = evaluate(Graph(gradients), {node: values[i] for i, node in variables.items()})
    expected = [arrays[position].grad for position in row.varied]
    assert_same(snapshot(found), snapshot(expected), rtol=1e-5, atol=1e-5)
    check_compiled_gradient(row, expected)


def check_compiled_gradient(row, expected):
    arrays, symbol = to_arrays(mx, row.values()), row.symbol(mx)
    for position in row.varied:
        arrays[position].attach_grad()
    random_state.seed(0)
    with mx.autograd.record(row.options.training):
        heads = mx.nd.CachedOp(symbol)(*[arrays[int(name)] for name in symbol.list_inputs()])
    heads = heads if isinstance(heads, list) else [heads]
    mx.autograd.backward(heads, [x.detach() for x in heads], train_mode=row.options.training)
    found = [arrays[position].grad for position in row.varied]
    assert_same(snapshot(found), snapshot(expected), rtol=1e-4, atol=1e-4)


def check_derivatives(row):
    """Compare each order's gradient, along a random direction, with differences of the last.

    Each order is reduced to a number by a random quadratic. A linear one would hand the rules a
    constant gradient, and so never differentiate them with respect to it.
    """
    values = row.values("float64")
    random = row.random("directions")
    directions = {i: random.uniform(-1, 1, values[i].shape) for i in row.varied}

    def losses_at(step):
        moved = [v + step * directions[i] if i in directions else v for i, v in enumerate(values)]
        return _losses(row, moved, ORDERS if step == 0 else ORDERS - 1)

    here, ahead, behind = (losses_at(step) for step in (0, STEP, -STEP))
    first = 1 if row.options.gradient == "mxnet" else 0
    for order in range(first, ORDERS):
        terms = [g * d for g, d in zip(here[order + 1][0], directions.values(), strict=True)]
        slope, size = (sum(f(term).sum() for term in terms) for f in (np.asarray, np.abs))
        difference = (ahead[order][1] - behind[order][1]) / (2 * STEP)
        noise = 1e-8 * here[order][2] + 1e-9
        assert slope == pytest.approx(difference, abs=1e-6 * size + noise), f"order {order + 1}"


def _losses(row, values, orders):
    """For the outputs and each order of gradient, return the arrays, the loss and its scale."""
    arrays = to_arrays(mx, values)
    variables = [arrays[position] for position in row.varied]
    for variable in variables:
        variable.attach_grad()
    random, found = row.random("weights"), []
    random_state.seed(0)
    with mx.autograd.record(row.options.training):
        results = row.outputs(mx, arrays)
        for order in range(orders + 1):
            # These terms tie every variable to the loss, even where a gradient is constant.
            terms = [(variable * 0).sum() for variable in variables]
            for result in results:
                result = result.astype("float64")
                linear, square = to_arrays(mx, random.uniform(-1, 1, (2, *result.shape)))
                terms.append(result * (linear + result * square))
            loss = sum(term.sum() for term in terms)
            scale = sum(np.abs(term.asnumpy()).sum() for term in terms)
            found.append(([result.asnumpy() for result in results], loss.asscalar(), scale))
            if order < orders:
                results = mx.autograd.grad(loss, variables, create_graph=True)
    return found
