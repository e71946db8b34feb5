"""The public side of the operator table."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args, get_origin, overload

from mxfront._core.dtypes import as_dtype
from mxfront._ops import inference, registry
from mxfront._ops.joining import numbered_outputs
from mxfront._ops.registry import REQUIRED, Function, Operator, Traits
from mxfront._ops.signatures import wanted_by


@overload
def op(kernel: Function, /) -> Operator: ...
@overload
def op(
    *,
    name: str | None = None,
    shape: Function | Literal["same"] | None = None,
    dtype: Function | None = None,
    outputs: int = 1,
    differentiable: bool = True,
    random: bool = False,
) -> Callable[[Function], Operator]: ...
def op(
    kernel: Function | None = None,
    /,
    *,
    name: str | None = None,
    shape: Function | Literal["same"] | None = None,
    dtype: Function | None = None,
    outputs: int = 1,
    differentiable: bool = True,
    random: bool = False,
) -> Any:
    """Make a NumPy function an operator of `mx.nd` and `mx.sym`; see docs/operators.md.

    Its positional parameters are the inputs, which it must not change. Its keyword-only ones are
    the attributes, typed by their annotations. Add a gradient with `@operator.gradient`.

    `shape` is "same" if inputs and outputs share one shape, or a function from the inputs' shapes
    to the output's (a list, for several outputs). Without it a graph cannot infer past the
    operator. `dtype` is such a function for dtypes; by default all are one. Either function also
    gets the attributes that it names as keyword-only parameters.
    """
    traits = Traits(differentiable=differentiable, random=random)
    if name:
        traits["name"] = name
    if shape:
        traits["infer"] = (
            inference.same_shape if shape == "same" else inference.from_complete(_tupled(shape))
        )
    if dtype:
        traits["dtype"] = _dtype_rule(dtype)
    if outputs != 1:
        traits["outputs"] = numbered_outputs(outputs)
    registry.all_operators()  # So that a clash with any name is found now.
    declare = registry.op(**traits)
    return declare if kernel is None else declare(kernel)


def _tupled(function: Function) -> Function:
    def shapes(*inputs: Any, **attributes: Any) -> Any:
        result = function(*inputs, **wanted_by(function, attributes))
        several = isinstance(result, list) and result and not isinstance(result[0], int)
        return [tuple(shape) for shape in (result if several else [result])]

    return shapes


def _dtype_rule(function: Function) -> inference.Rule:
    def rule(inputs: Any, outputs: Any, **attributes: Any) -> inference.Claims:
        if None in inputs:
            return inference.NOTHING
        result = function(*inputs, **wanted_by(function, attributes))
        return (), [as_dtype(kind) for kind in (result if isinstance(result, list) else [result])]

    return rule


class OperatorArguments(NamedTuple):
    """The number, names and types of an operator's inputs and attributes."""

    narg: int
    names: list[str]
    types: list[str]


def get_all_registered_operators() -> list[str]:
    """Return every operator's name and aliases."""
    return list(registry.all_operators())


def get_operator_arguments(op_name: str) -> OperatorArguments:
    """Describe the inputs and then the attributes of an operator."""
    operator = registry.find(op_name)
    types = dict.fromkeys(operator.inputs, "NDArray-or-Symbol")
    if operator.variadic:
        types[operator.variadic] = "NDArray-or-Symbol[]"
    for name, (annotation, _, words, default) in operator.shown.items():
        if get_origin(annotation) is Literal:
            words = f"{{{', '.join(map(repr, sorted(get_args(annotation))))}}}"
        need = "required" if default is REQUIRED else f"optional, default={default!r}"
        types[name] = f"{words}, {need}"
    return OperatorArguments(len(types), list(types), list(types.values()))
