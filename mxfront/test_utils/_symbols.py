"""Checks of a symbol's outputs and gradients.

A `location` holds the arguments' values, in a list in their order or in a dict by name, and
`aux_states` likewise. They are converted to `dtype`, or keep their own if that is "asnumpy".
"""

# ruff: noqa: NPY002

import time
import traceback
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from mxfront._core.devices import Context, current_context
from mxfront._ops.registry import Array
from mxfront.executor import Executor
from mxfront.ndarray._array import check_dense
from mxfront.ndarray._binding import requests
from mxfront.ndarray.ndarray import NDArray, array
from mxfront.symbol import Symbol
from mxfront.test_utils._comparing import (
    Tolerance,
    assert_almost_equal,
    default_numeric_eps,
    get_tolerance,
)

Location: TypeAlias = Mapping[str, ArrayLike] | Sequence[ArrayLike]
GradReq: TypeAlias = str | Sequence[str] | Mapping[str, str]


def _named(values: Any, names: Sequence[str]) -> dict[str, Any]:
    if isinstance(values, Mapping):
        return dict(values)
    return {} if values is None else dict(zip(names, values, strict=False))


def _converted(value: ArrayLike, ctx: Context | None, dtype: DTypeLike) -> NDArray:
    if isinstance(value, NDArray):
        return value
    keeps = isinstance(dtype, str) and dtype == "asnumpy"
    return array(value, ctx, np.asarray(value).dtype if keeps else dtype)


def _bind(
    sym: Symbol,
    location: Location,
    aux_states: Location | None,
    grad_req: GradReq,
    ctx: Context | None,
    dtype: DTypeLike,
) -> Executor:
    """Bind a symbol, with noise in its gradients so that a missing write shows."""
    names = sym.list_arguments()
    given = _named(location, names), _named(aux_states, sym.list_auxiliary_states())
    if set(given[0]) != set(names):
        raise ValueError(f"expected values for {names}, got them for {list(given[0])}")
    args, aux = ({k: _converted(v, ctx, dtype) for k, v in group.items()} for group in given)
    grads = {k: array(np.random.normal(size=v.shape), ctx, v.dtype) for k, v in args.items()}
    return sym.bind(ctx or current_context(), args, grads, grad_req, aux)


def _require_dense(stypes: Mapping[str, str] | None) -> None:
    for stype in (stypes or {}).values():
        check_dense(stype)


def simple_forward(
    sym: Symbol, ctx: Context | None = None, is_train: bool = False, **inputs: ArrayLike
) -> Any:
    """Run a symbol on NumPy arrays. Return its output as one, or a list if there are several."""
    args = {name: array(value, ctx) for name, value in inputs.items()}
    outputs = [x.asnumpy() for x in sym.bind(ctx or current_context(), args).forward(is_train)]
    return outputs[0] if len(outputs) == 1 else outputs


def _differences(
    executor: Executor,
    names: Sequence[str],
    aux_states: Mapping[str, Any],
    eps: float,
    is_train: bool,
    weights: ArrayLike,
) -> dict[str, Any]:
    """Return central differences of the weighted sum of the first output."""

    def loss() -> Any:
        for name, value in aux_states.items():  # A pass in training may have changed them.
            executor.aux_dict[name][...] = value
        return np.sum(executor.forward(is_train)[0].asnumpy().astype(float) * weights)

    slopes = {}
    for name in names:
        argument = executor.arg_dict[name]
        values, slopes[name] = argument.asnumpy(), np.zeros(argument.shape)
        for place in np.ndindex(values.shape) if values.dtype.kind == "f" else ():
            centre, ends = values[place], []
            for step in (eps / 2, -eps / 2):
                values[place] = centre + step
                argument[...] = values
                ends.append((loss(), float(values[place])))  # The step as it was rounded.
            rise, run = np.subtract(ends[0], ends[1])
            if not run:
                raise ValueError(f"a step of {eps} is lost on the value {centre} of {name}")
            slopes[name][place], values[place] = rise / run, centre
        argument[...] = values
    return slopes


def numeric_grad(
    executor: Executor,
    location: Location,
    aux_states: Location | None = None,
    eps: float = 1e-4,
    use_forward_train: bool = True,
    dtype: DTypeLike = np.float32,
) -> dict[str, Any]:
    """Return the gradient of the first output's sum by name, from differences over `eps`."""
    location = _named(location, list(executor.arg_dict))
    for name, value in location.items():
        executor.arg_dict[name][...] = value
    states = _named(aux_states, list(executor.aux_dict))
    slopes = _differences(executor, list(location), states, eps, use_forward_train, 1)
    return {name: slope.astype(dtype) for name, slope in slopes.items()}


def _check_gradients(
    executor: Executor,
    out_grads: Any,
    expected: Mapping[str, Any],
    grad_req: GradReq,
    **options: Any,
) -> None:
    graph = executor._graph
    modes = dict(zip(executor.arg_dict, requests(grad_req, graph.arguments), strict=True))
    grads = {name: np.asarray(grad) for name, grad in executor.grad_dict.items()}
    before = {name: grad.copy() for name, grad in grads.items()}
    executor.backward(out_grads)
    for name, value in expected.items():
        found = grads[name] - before[name] if modes[name] == "add" else grads[name]
        wanted = before[name] if modes[name] == "null" else value
        assert_almost_equal(wanted, found, names=("expected", f"gradient of {name}"), **options)


def check_numeric_gradient(
    sym: Symbol,
    location: Location,
    aux_states: Location | None = None,
    numeric_eps: Tolerance = None,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    grad_nodes: Sequence[str] | Mapping[str, str] | None = None,
    use_forward_train: bool = True,
    ctx: Context | None = None,
    grad_stype_dict: Mapping[str, str] | None = None,
    dtype: DTypeLike = np.float32,
) -> None:
    """Assert that the gradient of a random projection of the output matches finite differences.

    `grad_nodes` lists the arguments to check (by default all), or maps them to a `grad_req`.
    """
    _require_dense(grad_stype_dict)
    if not isinstance(grad_nodes, Mapping):
        names = sym.list_arguments() if grad_nodes is None else grad_nodes
        grad_nodes = dict.fromkeys(names, "write")
    executor = _bind(sym[0], location, aux_states, grad_nodes, ctx, dtype)
    states = {name: state.asnumpy() for name, state in executor.aux_dict.items()}
    output = executor.forward(use_forward_train)[0]
    weights = np.random.uniform(0.1, 1.1, output.shape).astype(output.dtype)
    eps = get_tolerance(output, numeric_eps, default_numeric_eps())
    slopes = _differences(executor, list(grad_nodes), states, eps, use_forward_train, weights)
    executor.copy_params_from({}, {k: array(v, ctx, v.dtype) for k, v in states.items()})
    executor.forward(use_forward_train)
    heads = [array(weights, ctx, weights.dtype)]
    _check_gradients(executor, heads, slopes, grad_nodes, rtol=rtol, atol=atol)


def check_symbolic_forward(
    sym: Symbol,
    location: Location,
    expected: Location,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    aux_states: Location | None = None,
    ctx: Context | None = None,
    equal_nan: bool = False,
    dtype: DTypeLike = np.float32,
) -> list[NDArray]:
    """Assert that the outputs are `expected`, a list or a dict by name, and return them."""
    outputs = _bind(sym, location, aux_states, "null", ctx, dtype).forward()
    names = sym.list_outputs()
    if isinstance(expected, Mapping):
        expected = [expected[name] for name in names]
    for name, wanted, found in zip(names, expected, outputs, strict=False):
        assert_almost_equal(wanted, found, rtol, atol, ("expected", name), equal_nan)
    return outputs


def check_symbolic_backward(
    sym: Symbol,
    location: Location,
    out_grads: Any,
    expected: Location,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    aux_states: Location | None = None,
    grad_req: GradReq = "write",
    ctx: Context | None = None,
    grad_stypes: Mapping[str, str] | None = None,
    equal_nan: bool = False,
    dtype: DTypeLike = np.float32,
) -> dict[str, Any]:
    """Assert that `out_grads` lead to the `expected` gradients, and return those by name."""
    _require_dense(grad_stypes)
    executor = _bind(sym, location, aux_states, grad_req, ctx, dtype)
    outputs = executor.forward(is_train=True)
    if isinstance(out_grads, Mapping):
        out_grads = [out_grads[name] for name in sym.list_outputs()]
    pairs = zip(() if out_grads is None else out_grads, outputs, strict=False)
    heads = [_converted(grad, ctx, output.dtype) for grad, output in pairs]
    expected = _named(expected, sym.list_arguments())
    _check_gradients(executor, heads, expected, grad_req, rtol=rtol, atol=atol, equal_nan=equal_nan)
    return {name: executor.grad_dict[name] for name in expected}


def check_consistency(
    sym: Symbol | Sequence[Symbol],
    ctx_list: Sequence[Mapping[str, Any]],
    scale: float = 1.0,
    grad_req: GradReq = "write",
    arg_params: Mapping[str, Any] | None = None,
    aux_params: Mapping[str, Any] | None = None,
    rtol: Tolerance = None,
    atol: Tolerance = None,
    raise_on_err: bool = True,
    ground_truth: Mapping[str, Any] | None = None,
    equal_nan: bool = False,
    use_uniform: bool = False,
    rand_type: DTypeLike = np.float64,
) -> Mapping[str, Any]:
    """Assert that several bindings of a symbol, or of one each, agree in outputs and gradients.

    Each item of `ctx_list` holds keywords for `simple_bind`. Arguments that `arg_params` lacks are
    random, with a spread of `scale`. The reference, which is returned, is `ground_truth` or else
    the most precise binding's outputs and gradients, by name. Without `raise_on_err`, a mismatch
    is printed.
    """
    symbols = [sym] * len(ctx_list) if isinstance(sym, Symbol) else sym
    pairs = zip(symbols, ctx_list, strict=True)
    executors: list[Executor] = [s.simple_bind(grad_req=grad_req, **given) for s, given in pairs]
    by_precision = sorted(executors, key=lambda x: -np.dtype(x.outputs[0].dtype).itemsize)
    coarsest = by_precision[-1]

    def drawn(like: NDArray, spread: float) -> Array:
        if use_uniform:
            return np.random.uniform(-spread, spread, like.shape).astype(rand_type)
        return np.random.normal(0, spread, like.shape).astype(rand_type)

    values = {name: drawn(x, scale) for name, x in coarsest.arg_dict.items()}
    values.update(arg_params or {})
    heads = [drawn(output, 1).astype(output.dtype) for output in coarsest.outputs]
    names, results = symbols[0].list_outputs(), []
    for executor in by_precision:
        for name, variable in (executor.arg_dict | executor.aux_dict).items():
            variable[...] = values.get(name, (aux_params or {}).get(name, 0))
        found = {"inference": dict(zip(names, (x.copy() for x in executor.forward()), strict=True))}
        if grad_req != "null":
            outputs = executor.forward(is_train=True)
            executor.backward(
                [array(h, x.context, x.dtype) for h, x in zip(heads, outputs, strict=True)]
            )
            grads = {name: grad for name, grad in executor.grad_dict.items() if grad is not None}
            found["training"] = dict(zip(names, outputs, strict=True)) | grads
        results.append(found)

    references = dict.fromkeys(results[0], ground_truth) if ground_truth else results[0]
    for found in results:
        for mode, reference in references.items():
            for name in found[mode].keys() & reference.keys():
                labels = (f"{name} in {mode}", "the reference")
                try:
                    assert_almost_equal(
                        found[mode][name], reference[name], rtol, atol, labels, equal_nan
                    )
                except AssertionError:
                    if raise_on_err:
                        raise
                    traceback.print_exc()
    return references.get("training", references["inference"])


def check_speed(
    sym: Symbol,
    location: Mapping[str, Any] | None = None,
    ctx: Context | None = None,
    N: int = 20,
    grad_req: GradReq | None = None,
    typ: str = "whole",
    **kwargs: Any,
) -> float:
    """Return the mean seconds of `N` passes: "forward", or with "whole" backward as well.

    Without a `location`, the keywords give the inputs' shapes, and the values are random.
    """
    if typ not in ("whole", "forward"):
        raise ValueError(f"expected 'whole' or 'forward' for typ, got {typ!r}")
    shapes = {name: value.shape for name, value in location.items()} if location else kwargs
    executor = sym.simple_bind(ctx or current_context(), grad_req or "write", **shapes)
    for name, argument in executor.arg_dict.items():
        argument[...] = (location or {}).get(name, np.random.normal(size=argument.shape))
    times = []
    for _ in range(N + 1):  # The first pass warms up.
        outputs = executor.forward(is_train=typ == "whole")
        if typ == "whole":
            executor.backward(outputs)
        times.append(time.perf_counter())
    return (times[-1] - times[0]) / N


def same_symbol_structure(sym1: Symbol, sym2: Symbol) -> bool:
    """Say whether two graphs apply the same operators in the same order, whatever their names."""
    first, second = (
        [node.operation and node.operation.op for node in sym._graph.nodes] for sym in (sym1, sym2)
    )
    return first == second
