"""Running a model, or one of its operations, on NumPy's arrays."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from mxfront import ndarray as nd
from mxfront._core.accel import dispatch
from mxfront._core.dialects import as_dialect
from mxfront._core.modes import switched
from mxfront._ir import graph as ir
from mxfront._ir.graph import Entry, Node
from mxfront._ir.inference import uses_numpy
from mxfront._ops.inference import fixed_dtype
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Array, Operator
from mxfront._passes.quantization.model import PARAMETERS
from mxfront._vm.executable import Executable
from mxfront.graph import Graph

Inputs: TypeAlias = Mapping[str, Array]  # One batch, by the variables' names.
Observer: TypeAlias = Callable[[Array], object]


def evaluated(operation: Operation, values: Sequence[Array]) -> list[Array]:
    """Return an operation's outputs outside training."""
    with switched(recording=False, training=False):
        results = dispatch.invoke(operation, [nd.array(x, dtype=x.dtype) for x in values])
    return [result.asnumpy() for result in results]


def observe(
    graph: Graph, batches: Iterable[Inputs], observers: Iterable[tuple[Entry, Observer]]
) -> None:
    """Run a model as far as some outputs, and show each to an observer while it exists."""
    order = {node: i for i, node in enumerate(graph._ir.nodes)}
    errors: list[Exception] = []
    pairs = sorted(observers, key=lambda pair: order[pair[0][0]])
    body = ir.Graph(
        [(Node(_observing(observer, errors), (entry,)), 0) for entry, observer in pairs]
    )
    run, is_numpy = Executable(body), uses_numpy(graph._ir)

    def arrays(values: Inputs) -> dict[str, Any]:
        used = [(node.name, values[node.name]) for node in body.inputs if node.name in values]
        return {name: as_dialect(nd.array(x, dtype=x.dtype), is_numpy) for name, x in used}

    weights = arrays(graph[PARAMETERS])
    for batch in batches if pairs else ():
        given = weights | arrays(batch)
        if missing := [node.name for node in body.inputs if node.name not in given]:
            raise ValueError(f"expected {missing[0]!r} among the parameters or the data's names")
        with switched(recording=False, training=False):
            run([given[node.name] for node in body.inputs])
        if errors:
            raise errors[0]


def _observing(observer: Observer, errors: list[Exception]) -> Operation:
    def calibration(data: Array) -> list[int]:
        try:
            observer(data)
        except ValueError as error:  # From a kernel, it would become an MXNetError.
            errors.append(error)
        return [0]

    shape = lambda inputs, outputs: ((), [(1,)])  # noqa: E731
    return bind(Operator(calibration, {"infer": shape, "dtype": fixed_dtype(np.float32)}), {})
