"""Gradient rules, matched to the inputs and outputs of one operation.

A rule is written with operators, so that it serves arrays and symbols alike and is itself
differentiable. Its first parameter, `F`, holds every operator by name. Arithmetic on its values
broadcasts, and it may not look at their shapes. Its other positional parameters say, by their
names, what it reads. The tape keeps nothing else.

| Name | Value |
|---|---|
| `grad`, `grads` | the gradient of the first output; a list with that of every output |
| `visible_grads` | that list without the hidden outputs, for which no zeros are then made |
| `out`, `out_NAME`, `outs` | the first output; the output of that name; a list of them all |
| an input's name | that input: None if it is not in use, a list if it is variadic |
| `ins` | a list of all the inputs in use |
| `NAME_like`, `out_like` | a stand-in with only its shape and dtype, to pass to an operator |

Keyword-only parameters receive attributes, and `training`. A rule for one input returns its
gradient (a list, for a variadic one), and a rule for several a tuple. None means zero, as does
having no rule while other inputs have one. `calling` makes the rule that is only one call.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NoReturn, Protocol, TypeAlias, Unpack

from mxfront._core.errors import MXNetError
from mxfront._ops.inference import dtype_like, shape_like
from mxfront._ops.operation import Operation
from mxfront._ops.registry import Attrs, Function, Operator, Table, Traits, op
from mxfront._ops.signatures import parameters_of, wanted_by, with_signature

_ABSENT = -1  # A pool ends with None.

# Where attributes decide which of the values that a rule names it reads: their positions, from the
# attributes and the number of inputs. The tape does not keep the others.
NEEDED: Table[Callable[[Attrs, int], Container[int]]] = Table()


class Value(Protocol):  # noqa: PLW1641
    """An array or a symbol, as a rule may use it. A comparison gives 1 or 0, in its own dtype."""

    def __neg__(self) -> "Value": ...
    def __add__(self, other: "Value | float", /) -> "Value": ...
    def __radd__(self, other: "Value | float", /) -> "Value": ...
    def __sub__(self, other: "Value | float", /) -> "Value": ...
    def __rsub__(self, other: "Value | float", /) -> "Value": ...
    def __mul__(self, other: "Value | float", /) -> "Value": ...
    def __rmul__(self, other: "Value | float", /) -> "Value": ...
    def __truediv__(self, other: "Value | float", /) -> "Value": ...
    def __rtruediv__(self, other: "Value | float", /) -> "Value": ...
    def __pow__(self, other: "Value | float", /) -> "Value": ...
    def __lt__(self, other: "Value | float", /) -> "Value": ...
    def __le__(self, other: "Value | float", /) -> "Value": ...
    def __gt__(self, other: "Value | float", /) -> "Value": ...
    def __ge__(self, other: "Value | float", /) -> "Value": ...
    def __eq__(self, other: "Value | float", /) -> "Value": ...  # type: ignore[override]
    def __ne__(self, other: "Value | float", /) -> "Value": ...  # type: ignore[override]


class Result(Value, Protocol):
    """What an operator gives: a value or, if it has several outputs, a list of them."""

    def __getitem__(self, output: int, /) -> Value: ...
    def __iter__(self) -> Iterator[Value]: ...


class Ops(Protocol):
    """The `F` of a rule: every operator, under any of its names; `F[op]` is one that has none."""

    def __getattr__(self, name: str, /) -> Callable[..., Result]: ...
    def __getitem__(self, op: Operator, /) -> Callable[..., Result]: ...


Values: TypeAlias = Sequence[Value]
Gradients: TypeAlias = Iterable["Value | Gradients | None"]  # Of several inputs, or a variadic one.


class Derivative:
    """One rule, ready to apply. Positions count the operation's inputs and then its outputs."""

    def __init__(
        self, operation: Operation, count: int, names: Sequence[str], rule: Function, training: bool
    ) -> None:
        total = count + operation.num_outputs
        places = _places(operation, count)
        pool = {"grad": 2 * total, "grads": slice(2 * total, -1), **places}
        pool["visible_grads"] = slice(2 * total, 2 * total + operation.num_visible)
        pool |= {f"{name}_like": _shifted(place, total) for name, place in places.items()}
        keywords = wanted_by(rule, {**operation.attrs, "training": training})
        # The rule takes `F`, and then these places in a pool that holds the values, their
        # stand-ins, the outputs' gradients, and None.
        self.rule = partial(rule, **keywords) if keywords else rule
        self.arguments = tuple(pool[name] for name in parameters_of(rule).positional[1:])
        self._results = [places[name] for name in names]

        used = _expanded(self.arguments, 2 * total + operation.num_outputs)
        self.targets = _expanded(self._results, count)
        needed = NEEDED[operation.op](operation.attrs, count) if operation.op in NEEDED else used
        self.reads = tuple(i for i in used if i < total and i in needed)
        self.reads_gradients = tuple(i - 2 * total for i in used if i >= 2 * total)
        self.is_single = len(names) == 1 and isinstance(self._results[0], int)

    def gradients(self, result: Any) -> list[Any]:
        """Arrange what a rule returned that is not `is_single`, with one item for each target."""
        found: list[Any] = []
        values = result if len(self._results) > 1 else [result]
        for place, value in zip(self._results, values, strict=True):
            if isinstance(place, slice):
                found += [None] * (place.stop - place.start) if value is None else value
            elif place != _ABSENT:
                found.append(value)
        return found


def derivatives_of(operation: Operation, count: int, training: bool) -> list[Derivative]:
    """Return the rules of an operation that has `count` inputs."""
    if not operation.op.gradients and operation.op.traits.get("differentiable", True):
        return [_refusal(operation, count)]
    return [
        Derivative(operation, count, names, rule, training)
        for names, rule in operation.op.gradients
    ]


def calling(op: Operator, *values: str, negating: str = "", **fixed: object) -> Function:
    """Return the rule that calls an operator on the values of these names.

    It passes on the attributes that both operators have, with `not` applied to the one named by
    `negating`, and adds the `fixed` ones.
    """
    name, passed = op.name, dict.fromkeys(key for key in op.attributes if key not in fixed)

    @with_signature(("F", *values), passed, {})
    def rule(F: Ops, *inputs: Value, **attrs: object) -> object:
        if negating:
            attrs[negating] = not attrs[negating]
        return getattr(F, name)(*inputs, **attrs, **fixed)

    return rule


def adjoint_of(forward: Operator, **traits: Unpack[Traits]) -> Callable[[Function], Operator]:
    """Like `op`, for the adjoint of an operator that is linear in its first input.

    Each becomes the other's gradient. Their further inputs are matched by name, but for `like`,
    which has the shape to give. Unless `traits` say otherwise, the dtype is the first input's.
    """

    def declare(kernel: Function) -> Operator:
        rules = Traits(dtype=dtype_like(0)) | traits
        if "infer" not in rules:
            rules["infer"] = shape_like(parameters_of(kernel).positional.index("like"))
        adjoint = op(**rules)(kernel)
        for one, other in ((forward, adjoint), (adjoint, forward)):
            further = [f"{one.inputs[0]}_like" if x == "like" else x for x in other.inputs[1:]]
            one.gradient(calling(other, "grad", *further))
        return adjoint

    return declare


def refuse_gradient(op: Operator, reason: str = "it has no gradient") -> None:
    """Declare that asking for a gradient is an error, since it is not zero."""

    @op.gradient(*op.inputs or [str(op.variadic)])
    def _(F: Ops) -> NoReturn:
        raise MXNetError(f"{op.name}: {reason}")


def _refusal(operation: Operation, count: int) -> Derivative:
    def rule(F: Ops) -> NoReturn:
        raise operation.failure("it has no gradient")

    return Derivative(operation, count, operation.input_names(count), rule, False)


def _places(operation: Operation, count: int) -> dict[str, int | slice]:
    op = operation.op
    places: dict[str, int | slice] = dict.fromkeys(op.inputs, _ABSENT)
    places |= {name: i for i, name in enumerate(operation.input_names(count))}
    if op.variadic:
        places[op.variadic] = slice(len(op.inputs), count)
    places |= {f"out_{name}": count + i for i, name in enumerate(operation.output_names)}
    places["ins"] = slice(0, count)
    return places | {"out": count, "outs": slice(count, count + operation.num_outputs)}


def _shifted(place: int | slice, offset: int) -> int | slice:
    if isinstance(place, slice):
        return slice(place.start + offset, place.stop + offset)
    return place if place == _ABSENT else place + offset


def _expanded(places: Sequence[int | slice], length: int) -> tuple[int, ...]:
    every = range(length + 1)
    runs = (every[p] if isinstance(p, slice) else [p] for p in places if p != _ABSENT)
    return tuple(position for run in runs for position in run)
