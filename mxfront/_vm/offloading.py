"""Running the parts of a graph on their backends.

A backend is fastest with weights that it can take for constants, and compiling is slow. So a part
is compiled with its weights, and that serves while they stand. Once one changes, it is compiled
without any, and again with those that go on to stand for a while.
"""

import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Annotated, Any, NamedTuple, TypeAlias
from weakref import proxy, ref

import numpy as np

from mxfront._core import threads
from mxfront._core.accel import dispatch
from mxfront._core.errors import MXNetError
from mxfront._core.locks import cached_property, fork_safe_lock
from mxfront._ir import control
from mxfront._ir.graph import Entry, Node, outputs_of
from mxfront._ir.offload import blaming
from mxfront._ir.view.graph import Graph
from mxfront._ir.view.keys import promised
from mxfront._ops.operation import Operation
from mxfront._ops.registry import Array, Operator
from mxfront._passes.lowering import TYPES
from mxfront._passes.manager import define_pass
from mxfront._passes.partitioning import Part
from mxfront._passes.tuning.tuner import Tuner

_PATIENCE = 16  # The calls for which changed weights must stand. It doubles each time they do.

_one_at_a_time = fork_safe_lock()  # For the backends that are not thread-safe.

# Operations last long in caches, and must not keep a backend's copies of the weights alive.
_Weak: TypeAlias = Annotated[Any, lambda value: value, "a weak proxy"]
_Types: TypeAlias = Annotated[Any, tuple, "one for each output"]
_Stamps: TypeAlias = dict[int, tuple[Any, ...]]


def _run(*inputs: Array, runner: _Weak, shapes: _Types, dtypes: _Types) -> Any:
    """Run a part of a graph on a backend."""
    results = runner.on_values(inputs)
    return results if len(results) > 1 else results[0]


OFFLOADED = Operator(
    _run,
    {
        "name": "_offloaded",
        "infer": lambda inputs, outputs, *, shapes: ((), shapes),
        "dtype": lambda inputs, outputs, *, dtypes: ((), dtypes),
        "outputs": lambda *, shapes: [f"output{i}" for i in range(len(shapes))],
        "axisless": True,
        "differentiable": False,
    },
)
control.RUNS[OFFLOADED] = lambda operation: operation.attrs["runner"].on_arrays


def _operation(runner: object, part: Part) -> Operation:
    shapes, dtypes = zip(*[(x.shape, x.dtype) for x in part.view.outputs], strict=True)
    return Operation(OFFLOADED, {"runner": proxy(runner), "shapes": shapes, "dtypes": dtypes})


def _read_only(values: Array) -> Array:
    """Return a view through which nothing can be written uncounted."""
    view = values.view()
    view.flags.writeable = False
    return view


class _Compiled:
    """A backend's function for a part, held to the part's types."""

    def __init__(self, part: Part, weights: Mapping[str, Array]) -> None:
        (self._name, backend, _), self._part = part.engine, part
        self._lock = nullcontext() if backend.thread_safe else _one_at_a_time
        self._expected = [(value.shape, value.dtype) for value in part.view.outputs]
        self._title = f"the part that ends at {part.view.outputs[-1].name!r}"
        with self._lock, blaming(self._name, f"compile {self._title}"):
            self._function = backend.compile(part.view, weights)
            if not callable(self._function):
                raise MXNetError(f"expected a function from compile, got {self._function!r:.80}")
        self.operation = _operation(self, part)

    def on_values(self, inputs: Iterable[Array]) -> list[Array]:
        with self._lock, blaming(self._name, f"run {self._title}"):
            results = self._function(*map(_read_only, inputs))
            results = results if isinstance(results, list | tuple) else [results]
            if len(results) != len(self._expected):
                raise MXNetError(f"expected {len(self._expected)} results, got {len(results)}")
            return [self._own(position, result) for position, result in enumerate(results)]

    def _own(self, position: int, result: Any) -> Array:
        """Return a copy, since the backend may use its memory again."""
        (shape, dtype), is_array = (
            self._expected[position],
            isinstance(result, np.ndarray | np.generic),
        )
        if not (is_array and result.shape == shape and result.dtype == dtype):
            got = f"{result.dtype} {result.shape}" if is_array else type(result).__name__
            name = self._part.view.outputs[position].name
            raise MXNetError(
                f"expected a NumPy array of {np.dtype(dtype)} {shape} for {name!r}, got {got}"
            )
        return np.array(result, order="C")


def _counts(arrays: Iterable[Any]) -> list[Any]:
    """Return what changes with each one's values, or None if another library could write them."""
    return [
        None if (s := x._storage).exports or s.borrowed else (ref(s), s.version) for x in arrays
    ]


def _stamps(inputs: Any, positions: Sequence[int]) -> _Stamps:
    """Return `_counts` by position, each with the place of the array in its storage."""
    pairs = zip(positions, _counts([inputs[i] for i in positions]), strict=True)
    return {i: (n, inputs[i]._view.ctypes.data, inputs[i]._view.strides) for i, n in pairs if n}


class _Fixed(NamedTuple):
    """A part that was compiled with some weights."""

    compiled: _Compiled
    stamps: _Stamps
    arrays: list[ref[Any]]
    counts: list[Any]

    def serves(self, inputs: Sequence[Any]) -> bool:
        weights = list(map(inputs.__getitem__, self.stamps))
        if all(map(operator.is_, weights, map(operator.call, self.arrays))):
            return _counts(weights) == self.counts
        return _stamps(inputs, list(self.stamps)) == self.stamps


class _Versions:
    """A part's compiled functions, in one process and for one number of threads."""

    def __init__(self, part: Part) -> None:
        self._part, self._lock = part, fork_safe_lock()
        self._fixed: _Fixed | None = None
        self._seen: _Stamps | None = None  # At the last review.
        self._patience, self._calls_left = _PATIENCE // 2, 0

    @cached_property
    def general(self) -> _Compiled:
        return _Compiled(self._part, {})

    def serving(self, inputs: Sequence[Any]) -> _Compiled:
        self._calls_left -= 1
        if self._calls_left < 0:
            self.review(inputs)
        fixed = self._fixed
        return fixed.compiled if fixed and fixed.serves(inputs) else self.general

    def review(self, inputs: Any, trusts: bool = False) -> None:
        """Compile with the weights that have stood since the last review; if it `trusts`, all."""
        with self._lock:
            now = _stamps(inputs, self._part.weights)
            before = now if trusts or self._seen is None else self._seen
            stood = {i: stamp for i, stamp in now.items() if before.get(i) == stamp}
            if not stood:
                self._fixed = None
            elif not self._fixed or self._fixed.stamps != stood:
                self._fixed, names = None, self._part.view.inputs
                weights = {names[i].name: _read_only(inputs[i]._view) for i in stood}
                arrays, counts = [ref(inputs[i]) for i in stood], [x[0] for x in stood.values()]
                self._fixed = _Fixed(_Compiled(self._part, weights), stood, arrays, counts)
                self._patience = _PATIENCE if trusts else 2 * self._patience
            self._seen, self._calls_left = now, self._patience


class Offloaded:
    """Runs a part. `variables` has the graph's own input for each of its weights that is one."""

    def __init__(self, part: Part, variables: dict[int, Node]) -> None:
        self._part, self._variables = part, variables
        self._versions: dict[tuple[int, int], _Versions] = {}

    def _here(self) -> _Versions:
        key = os.getpid(), threads.count()  # A fork leaves a backend's threads behind.
        return self._versions.get(key) or self._versions.setdefault(key, _Versions(self._part))

    def prepare(self, arrays: Mapping[Node, Any]) -> None:
        """Compile now, if the graph's inputs are all that it takes."""
        if not self._part.weights:
            assert self._here().general
        elif len(self._variables) == len(self._part.weights):
            self._here().review({i: arrays[node] for i, node in self._variables.items()}, True)

    def on_arrays(self, *inputs: Any) -> Any:
        """Return the result, or a list of several."""
        compiled = self._here().serving(inputs)
        results = dispatch.invoke(compiled.operation, inputs)
        return results if len(results) > 1 else results[0]

    def on_values(self, inputs: Iterable[Array]) -> list[Array]:
        """Return the results for NumPy arrays, as when the part only prepares a layer's weights."""
        return self._here().general.on_values(inputs)


# The graph refers to them weakly, so whoever runs it has to keep these.
RUNNERS = promised("runners", list[Offloaded])


@define_pass(needs=[TYPES], gives=[RUNNERS])
def offload(graph: Graph) -> Graph:
    """Replace the call of each part by an operator that runs it on its backend."""
    rewriter = _Offloader(graph)
    result = rewriter.run()
    result[RUNNERS] = rewriter.runners
    return result


class _Offloader(Tuner):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.runners: list[Offloaded] = []

    def visit(self, node: Node, inputs: list[Entry]) -> list[Entry] | None:
        is_call = node.operation.op is control.CALL
        if not (is_call and (part := node.operation.attrs["function"].derived.get("part"))):
            return None
        sources = {} if self.function else {i: inputs[i][0] for i in part.weights}
        self.runners.append(Offloaded(part, {i: n for i, n in sources.items() if not n.operation}))
        return outputs_of(self.copy(node, inputs, _operation(self.runners[-1], part)))
