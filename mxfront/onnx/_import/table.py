"""How an ONNX operator is declared.

    @rule("ArgMax", folds=True)
    def _(data: Tensor, *, axis: int, keepdims: bool) -> Tensor: ...

A rule computes with the operators in `F` and the functions of `mx.np`. It runs at import, where
the inputs' dtypes are known, their ranks mostly, and their sizes seldom. If it then reads what is
not known, such as `data.shape`, its node is *deferred*, and the rule runs again once that is known.
So it should read no more than it must, and raise `Unsupported` before it reads anything.

Positional parameters are the node's inputs, and keyword-only ones its attributes, with the defaults
of the model's opset. An input that older opsets have as an attribute is found there by its name.
An attribute that the rule does not name is refused.

| Annotation | What the rule gets |
|---|---|
| `Tensor`, `Tensor | None` | a placeholder |
| `int`, `float`, `Number`, `bool`, `Ints`, `Floats`, a `Literal`, or one `| None` | its value |
| `Array`, `Array | None` | its elements, as a NumPy array |
| `Sizes` | a tuple of integers, in which an open size may be a `Size` |
| `Any` | an attribute as it is, such as a `Subgraph` |

The keywords `opset` and `outputs` get the operator set's version and the number of outputs.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, TypeAlias, get_origin

import numpy as np

from mxfront._ops.attribute_types import PARSE_ERRORS, Floats, Ints, parser_for
from mxfront._ops.registry import Array, Declared, Function
from mxfront.onnx._import.errors import Unsupported
from mxfront.onnx._import.tensors import Size, Tensor, builder, constant

Sizes: TypeAlias = Annotated[tuple[int | Size, ...], "sizes"]

_TENSORS, _ARRAYS = (Tensor, Tensor | None), (Array, Array | None)
_VECTORS = (Ints, Ints | None, Floats, Floats | None)
_LONGEST = 1 << 16  # Of a tensor that a rule takes as a tuple.
_WITHOUT_EFFECT = {"consumed_inputs"}  # A hint on memory, from before opset 6.


class Step(NamedTuple):
    """A node of ONNX, short of its inputs. An operator of another domain is `domain.Name`."""

    op: str
    opset: int
    attrs: Mapping[str, Any]
    outputs: int = 1


class Subgraph(NamedTuple):
    """A graph in an attribute. One that `is_slight` has a few nodes, whose rules all fold."""

    outputs: Callable[..., list[Tensor]]  # For some inputs.
    is_slight: bool


class Rule:
    """A function that stands for an operator, and what its signature says."""

    def __init__(self, function: Function, renamed: Mapping[str, str], **flags: bool) -> None:
        parameters = inspect.signature(function).parameters.values()
        self._function, self._renamed = function, renamed
        self._inputs = [p for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD]
        self._keywords = [p for p in parameters if p.kind is p.KEYWORD_ONLY]
        self.is_variadic = any(p.kind is p.VAR_POSITIONAL for p in parameters)
        self._names = {p.name for p in parameters} | _WITHOUT_EFFECT
        self.moves, self.measures, self.stays = flags["moves"], flags["measures"], flags["stays"]
        self.folds = flags["folds"] or self.moves or self.measures

    def reads(self, position: int) -> bool:
        """Say whether it needs the elements of an input."""
        return position < len(self._inputs) and self._inputs[position].annotation not in _TENSORS

    def __call__(self, step: Step, inputs: Sequence[Any]) -> list[Any]:
        """Return the outputs of a step."""
        attrs = {self._renamed.get(key, key): value for key, value in step.attrs.items()}
        if unknown := attrs.keys() - self._names:
            raise Unsupported(f"the attribute {min(unknown)!r:.80} is not supported")
        attrs |= {"opset": step.opset, "outputs": step.outputs}
        keywords = {p.name: _argument(p, attrs.get(p.name)) for p in self._keywords}
        rest = inputs[len(self._inputs) :]
        if not self.is_variadic and any(x is not None for x in rest):
            raise Unsupported(f"expected at most {len(self._inputs)} inputs, got {len(inputs)}")
        pairs = zip(self._inputs, [*inputs, *[None] * len(self._inputs)], strict=False)
        args = [_argument(p, attrs.get(p.name) if x is None else x) for p, x in pairs]
        builder().folds = self.folds
        given = self._function(*args, *(rest if self.is_variadic else ()), **keywords)
        results = list(given) if isinstance(given, list | tuple) else [given]
        if len(results) < step.outputs:
            raise Unsupported(f"expected at most {len(results)} outputs, got {step.outputs}")
        return results[: step.outputs]


def _argument(parameter: inspect.Parameter, value: Any) -> Any:
    kind = parameter.annotation
    if value is None:
        if parameter.default is parameter.empty:
            raise ValueError(f"expected a value for {parameter.name}")
        return parameter.default
    if kind is Any:
        return value
    if kind in _TENSORS:
        return value if isinstance(value, Tensor) else constant(value)
    if isinstance(value, Tensor):
        if kind is Sizes and value.codes is not None:
            return builder().decoded(value.codes)
        value = value.values
    if kind in _ARRAYS:
        return np.asarray(value)
    kind = Ints if kind is Sizes else kind
    if isinstance(value, np.ndarray):
        if value.size > _LONGEST:
            raise Unsupported(f"expected at most {_LONGEST:,} numbers for {parameter.name}")
        is_vector = kind in _VECTORS or get_origin(kind) is tuple
        value = value.ravel().tolist() if is_vector or value.size != 1 else value.item()
    parse, expected = parser_for(kind)
    try:
        return parse(value)
    except PARSE_ERRORS:
        raise Unsupported(f"expected {expected} for {parameter.name}, got {value!r:.80}") from None


_RULES: dict[str, dict[int, Rule]] = {}


def rule(
    *names: str,
    since: int = 1,
    renamed: Mapping[str, str] | None = None,
    folds: bool = False,
    moves: bool = False,
    measures: bool = False,
    stays: bool = False,
) -> Callable[[Declared], Declared]:
    """Declare the rule of some operators, from an opset on and until the next rule's.

    `renamed` gives the parameter for each attribute that has another name. A rule that `folds` is
    computed beforehand on small constants, so it may be neither random nor able to take much memory
    on the way. One that `moves` also only rearranges its first input, or all if it is variadic.
    One that `measures` reads only its input's shape. One that `stays` calls operators that ONNX
    lacks, so its deferred node is exported as the step that it was.
    """

    def declare(function: Declared) -> Declared:
        flags = {"folds": folds, "moves": moves, "measures": measures, "stays": stays}
        declared = Rule(function, renamed or {}, **flags)
        for name in names:
            _RULES.setdefault(name, {})[since] = declared
        return function

    return declare


def rule_for(op: str, opset: int) -> Rule | None:
    """Return the rule of an operator in some opset."""
    versions = _RULES.get(op, {})
    return versions.get(max((since for since in versions if since <= opset), default=0))


def applied(op: str, *inputs: Tensor | None, opset: int = 22, **attrs: Any) -> Tensor:
    """Return the first result of another operator's rule. Its schema's defaults do not apply."""
    found: Any = rule_for(op, opset)
    result: Tensor = found(Step(op, opset, attrs), inputs)[0]
    return result
