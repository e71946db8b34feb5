"""The node `_onnx`: steps of ONNX that wait for their inputs' sizes, or for their elements.

It holds one step, and before that the arithmetic on shapes from which the step gets its sizes. Once
the inputs' types are known the steps' rules run again, the arithmetic folds away, and the lowering
pass puts plain operators in the node's place. Where elements decide, the same happens at each run.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Annotated, Any, TypeAlias

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._ir import control
from mxfront._ir.functions import Function
from mxfront._ir.graph import Entry
from mxfront._ir.lowering import EXPANDED, NeedsValues
from mxfront._ir.typing import Type, type_of
from mxfront._ops.composites import COMPOSITE, primitive
from mxfront._ops.exporting import ONNX, Model
from mxfront._ops.inference import Claims, DTypes, Shapes, is_complete
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Array, find
from mxfront._vm.compiler import code_of
from mxfront._vm.program import run
from mxfront.onnx._import import narrow as narrow
from mxfront.onnx._import import rules as rules
from mxfront.onnx._import.errors import COMPLAINTS
from mxfront.onnx._import.programs import Program, Writer
from mxfront.onnx._import.reexporting import written
from mxfront.onnx._import.table import Step, rule_for
from mxfront.onnx._import.tensors import Builder, Tensor, constant

Steps: TypeAlias = Annotated[Program, lru_cache(maxsize=1024)(Program), "the JSON of some steps"]


def deferred(
    builder: Builder, step: Step, inputs: Sequence[Tensor | None], types: Sequence[Any]
) -> list[Entry]:
    """Return the outputs of a node that stands for a step."""
    writer = Writer()
    writer.add(step, inputs, False)
    writer.inputs = writer.inputs or [constant([0], np.float32)]  # It tells the dialect.
    operation = bind(ONNX_STEPS, {"steps": writer.text(types)})
    node = builder.node(operation, [x._output for x in writer.inputs])
    return [(node, output) for output in range(step.outputs)]


def _applied(step: Step, inputs: Sequence[Any]) -> list[Tensor]:
    rule = rule_for(step.op, step.opset)
    if rule is None:
        raise ValueError("the operator is not supported")
    return rule(step, inputs)


def _chosen(condition: Tensor, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
    return then() if condition.values.item() else otherwise()


def _expanded(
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
    try:
        with builder.active():
            results = program.results(values, _applied, _chosen)
            heads = [x._output for x in results]
    except NeedsValues:
        return None
    except COMPLAINTS as error:
        raise MXNetError(f"{program.steps[-1][0].op!s:.80}: {error}") from None
    for i, (node, _) in enumerate(heads):
        if node.operation is None or node.operation.op is control.CONSTANT:  # Each must be new.
            heads[i] = builder.node(bind(find("_copy"), {}), [heads[i]]), 0
    function = Function("onnx", parameters, len(heads)).define(heads)
    return function, [Type(x._shape, x._type, dialect=dialect) for x in results]


expanded: Callable[..., tuple[Function, list[Type]] | None] = lru_cache(4096)(_expanded)


def _shapes(inputs: Shapes, outputs: Shapes, *, steps: Program) -> Claims:
    found = all(map(is_complete, inputs)) and expanded(
        steps, tuple(map(Type, inputs, steps.dtypes))
    )
    return (), [each.shape for each in found[1]] if found else steps.result_shapes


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


@ONNX.rule(_onnx)
def _(W: Model, *inputs: Any, steps: Program) -> list[Any]:
    types = tuple([Type(x.fixed, x.dtype) for x in inputs])
    last = steps.steps[-1][0]
    stays = (rule := rule_for(last.op, last.opset)) and rule.stays
    if found := not stays and all(each.is_sure for each in types) and expanded(steps, types):
        return W.walk(found[0], inputs)
    return steps.results(inputs, partial(written, W), W.branch)
