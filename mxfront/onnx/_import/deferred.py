"""The node `_onnx`: steps of ONNX that wait for their inputs' sizes, or for their elements.

It holds one step, and before that the arithmetic on shapes from which the step gets its sizes. Once
the inputs' types are known the steps' rules run again, the arithmetic folds away, and the lowering
pass puts plain operators in the node's place. Where elements decide, the same happens at each run.
"""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from mxfront._core.dtypes import ALL_DTYPES, DType, name_of
from mxfront._core.errors import MXNetError
from mxfront._ir import control
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry
from mxfront._ir.lowering import EXPANDED, NeedsValues
from mxfront._ir.typing import Type, type_of
from mxfront._ops.composites import COMPOSITE, primitive
from mxfront._ops.inference import NOTHING, Claims, DTypes, Shapes, is_complete
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Array, find
from mxfront._vm.compiler import code_of
from mxfront._vm.program import run
from mxfront.onnx._import import rules as rules
from mxfront.onnx._import.errors import COMPLAINTS
from mxfront.onnx._import.table import Step, rule_for
from mxfront.onnx._import.tensors import Builder, Tensor, constant

_DTYPES = {name_of(dtype): dtype for dtype in ALL_DTYPES}
_CONSTANT = Step("Constant", 1, {})


class Origin(NamedTuple):
    """The step that gives a tensor, as which of its outputs; and how many steps lead to it."""

    step: Step
    inputs: Sequence[Tensor | None]
    output: int
    length: int


class Program:
    """Steps, each with the numbers of the values that it takes: the inputs, then all outputs.

    The last step gives the results. `reads` lists the inputs whose elements are needed. The dtypes
    are those that the file had.
    """

    def __init__(self, text: str) -> None:
        stored = json.loads(text, object_hook=_decoded)
        self.dtypes = [_DTYPES[name] for name in stored["inputs"]]
        self.result_dtypes = [_DTYPES[name] for name in stored["outputs"]]
        self.reads = [range(len(self.dtypes))[position] for position in stored["reads"]]
        self.steps = [(Step(*step), list(places)) for *step, places in stored["steps"]]
        if self.steps[-1][0].outputs != len(self.result_dtypes) or not self.dtypes:
            raise ValueError


def _encoded(values: Array) -> dict[str, Any]:
    return {"array": values.ravel().tolist(), "dtype": values.dtype.name, "shape": values.shape}


def _decoded(stored: dict[str, Any]) -> Any:
    if stored.keys() != {"array", "dtype", "shape"}:
        return stored
    return np.array(stored["array"], _DTYPES[stored["dtype"]]).reshape(stored["shape"])


Steps: TypeAlias = Annotated[Program, lru_cache(maxsize=1024)(Program), "the JSON of some steps"]


class _Writer:
    """Collects a step, and those that lead from shapes to its inputs."""

    def __init__(self) -> None:
        self.inputs: list[Tensor] = []
        self.reads: list[int] = []
        self.steps: list[tuple[Step, list[Any]]] = []
        self._places: dict[tuple[int, bool], tuple[int, int]] = {}

    def add(self, step: Step, inputs: Sequence[Tensor | None], is_read: bool) -> int:
        """Add a step after all that it needs, and return its position."""
        rule: Any = rule_for(step.op, step.opset)
        places = [
            None if x is None else self._place(x, (is_read and not rule.measures) or rule.reads(i))
            for i, x in enumerate(inputs)
        ]
        self.steps.append((step, places))
        return len(self.steps) - 1

    def _place(self, tensor: Tensor, is_read: bool) -> tuple[int, int]:
        """Return a step's position, or -1 for the inputs, and a position among what that gives."""
        key = id(tensor), is_read
        if key in self._places:
            return self._places[key]
        if origin := tensor.origin:
            place = self.add(origin.step, origin.inputs, is_read), origin.output
        elif tensor.known is not None and (is_read or (tensor.is_small and not tensor.learned)):
            place = self.add(_CONSTANT._replace(attrs={"value": tensor.known}), [], False), 0
        else:
            place = -1, len(self.inputs)
            self.reads += [len(self.inputs)] * is_read
            self.inputs.append(tensor)
        self._places[key] = place
        return place

    def text(self, dtypes: Sequence[DType]) -> str:
        """Return what `Program` reads."""
        starts = {-1: 0, 0: len(self.inputs)}
        for position, (step, _) in enumerate(self.steps):
            starts[position + 1] = starts[position] + step.outputs
        steps = [
            [*step, [place and starts[place[0]] + place[1] for place in places]]
            for step, places in self.steps
        ]
        inputs, outputs = (
            [name_of(t) for t in x] for x in ([x._type for x in self.inputs], dtypes)
        )
        stored = {"steps": steps, "inputs": inputs, "reads": self.reads, "outputs": outputs}
        return json.dumps(stored, default=_encoded, separators=(",", ":"))


def deferred(
    builder: Builder, step: Step, inputs: Sequence[Tensor | None], dtypes: Sequence[DType]
) -> list[Entry]:
    """Return the outputs of a node that stands for a step."""
    writer = _Writer()
    writer.add(step, inputs, False)
    operation = bind(ONNX_STEPS, {"steps": writer.text(dtypes)})
    node = builder.node(operation, [x._output for x in writer.inputs])
    return [(node, output) for output in range(step.outputs)]


@lru_cache(maxsize=4096)
def expanded(
    program: Program, types: tuple[Type, ...], elements: tuple[bytes, ...] = ()
) -> tuple[Function, list[Type]] | None:
    """Return the operators for inputs of some types, and their results' types.

    `elements` has those of the inputs that the program reads. Without them, there may be no answer.
    """
    dialect = types[0].dialect
    builder = Builder(dialect)
    parameters = control.parameters(*[f"arg{i}" for i in range(len(types))])
    pairs = zip(parameters, types, strict=True)
    values = [Tensor(each.shape, each.dtype, (node, 0)) for node, each in pairs]
    for position, data in zip(program.reads, elements, strict=False):
        shape: Any = types[position].shape
        values[position] = constant(np.frombuffer(data, types[position].dtype).reshape(shape))
    with builder.active():
        for step, places in program.steps:
            try:
                rule: Any = rule_for(step.op, step.opset)
                results = rule(step, [None if i is None else values[i] for i in places])
            except NeedsValues:
                return None
            except COMPLAINTS as error:
                raise MXNetError(f"{step.op!s:.80}: {error}") from None
            values += results
        heads = [x._output for x in results]
    for i, (node, _) in enumerate(heads):
        if node.operation is None or node.operation.op is control.CONSTANT:  # Each must be new.
            heads[i] = builder.node(bind(find("_copy"), {}), [heads[i]]), 0
    function = Function("onnx", parameters, len(heads)).define(heads)
    return function, [Type(x._shape, x._type, dialect=dialect) for x in results]


def _shapes(inputs: Shapes, outputs: Shapes, *, steps: Program) -> Claims:
    if not all(map(is_complete, inputs)):
        return NOTHING
    found = expanded(steps, tuple(map(Type, inputs, steps.dtypes)))
    return (), [each.shape for each in found[1]] if found else ()


def _dtypes(inputs: DTypes, outputs: DTypes, *, steps: Program) -> Claims:
    """A model may have been cast since it was imported."""
    changed = dict(zip(steps.dtypes[::-1], inputs[::-1], strict=True))
    return (), [changed.get(dtype, dtype) for dtype in steps.result_dtypes]


@primitive(
    inputs=lambda *, steps: [f"arg{i}" for i in range(len(steps.dtypes))],
    outputs=lambda *, steps: (
        ["output"] if (count := len(steps.result_dtypes)) == 1 else numbered_outputs(count)
    ),
    infer=_shapes,
    dtype=_dtypes,
    axisless=True,
)
def _onnx(*args: Array, steps: Steps) -> Any:
    """Stand for some steps of an ONNX model."""
    control.no_kernel()


ONNX_STEPS = _onnx
EXPANDED[_onnx] = lambda operation, types: expanded(operation.attrs["steps"], tuple(types))


@COMPOSITE.rule(_onnx)
def _(operation: Operation) -> Callable[..., Any]:
    program: Program = operation.attrs["steps"]

    def call(*inputs: Any) -> Any:
        elements = tuple([inputs[position]._view.tobytes() for position in program.reads])
        found = expanded(program, tuple(map(type_of, inputs)), elements)
        if found is None:
            raise MXNetError(f"{program.steps[-1][0].op}: its sizes depend on its own results")
        with inputs[0]._context:
            results = run(code_of(found[0]), inputs)
        return results if len(results) > 1 else results[0]

    return call
