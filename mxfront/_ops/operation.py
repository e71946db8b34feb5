"""An operator together with its parsed attributes: what a call runs and what a node holds."""

import copy
import reprlib
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from mxfront._core.accel import array, attributes
from mxfront._core.devices import Context
from mxfront._core.dtypes import FLOATS, DType, name_of
from mxfront._core.errors import MXNetError
from mxfront._core.hidden_keys import stored_key
from mxfront._core.locks import cached_property
from mxfront._core.modes import modes
from mxfront._ops.attribute_types import PARSE_ERRORS, as_text, is_absent
from mxfront._ops.inference import Rule, Shape, merge_dtypes, merge_shapes
from mxfront._ops.registry import REQUIRED, Operator, suggestion
from mxfront._ops.signatures import wanted_by

MAX_RANK = 32


class Operation:
    """An operator with values for its attributes. Immutable, and shared by equal calls.

    Get one from `bind`, which caches them.
    """

    def __init__(self, op: Operator, given: Mapping[str, Any]) -> None:
        self.op = op
        self.given = {stored_key(key): _snapshot(value) for key, value in given.items()}
        self.attrs = _parse(op, self.given)
        try:
            names = self._trait("inputs", None if op.variadic else op.inputs)
            self.output_names: Sequence[str] = self._trait("outputs", ("output",))
            self.num_visible: int = self._trait("visible", len(self.output_names))
            mutated = self._trait("mutates", ())
        except ValueError as error:
            raise self.failure(error) from error.__cause__
        if op.counts_inputs and op.least_inputs and not names and (n := self.attrs["num_args"]) < 1:
            raise self.failure(f"expected at least 1 input, got {n or 'none'}")
        self._input_names: Sequence[str] | None = names
        # The number of inputs, or -1 where a caller may give any.
        self.arity: int = int(self.attrs.get("num_args", -1)) if names is None else len(names)
        self.num_outputs = len(self.output_names)
        # A hidden output with a private name comes last, and saved graphs do not count it.
        private = sum(name.startswith("_") for name in self.output_names[self.num_visible :])
        self.num_saved = self.num_outputs - private
        self.mutated = tuple(i for i, name in enumerate(names or ()) if name in mutated)
        self.is_random: bool = self._trait("random", False)
        self.reads_mode = "training" in op.supplied
        self.expected: tuple[Sequence[Shape | None], Sequence[DType | None]] | None = None
        # Those of its results, if it has no input to go by.
        self.dialect: array.Dialect | None = None
        self.context = self.attrs.get("ctx")
        self.node_state: dict[str, Any] | None = None
        self.plans: dict[Any, Any] = {}  # The `dispatch` accelerator's cache.

    @property
    def is_random_in_prediction(self) -> bool:
        """Whether it draws random numbers outside training too."""
        return bool(self._trait("random_in_prediction", self.is_random))

    @cached_property
    def text(self) -> dict[str, str]:
        """The attributes as they were given, in the form that a symbol shows and saves."""
        return {
            key: as_text(value)
            for key, value in self.given.items()
            if value is not None or (key in self.op.attributes and self.op.attributes[key].optional)
        }

    @cached_property
    def initialized_text(self) -> dict[str, dict[str, str]]:
        """For each input with a suggested initializer, `text` together with that."""
        suggested = self.op.traits.get("initializers", {})
        return {role: {"__init__": init, **self.text} for role, init in suggested.items()}

    def input_names(self, count: int) -> Sequence[str]:
        """Return the names of the inputs, once `count` is known to be the right number."""
        names = self._input_names
        least = self.op.least_inputs
        if count != self.arity and (self.arity >= 0 or count < least):
            wanted = self.arity if self.arity >= 0 else f"at least {least}"
            listed = f" ({', '.join(names)})" if names else ""
            raise self.failure(f"expected {wanted} inputs{listed}, got {count}")
        if names is None:
            if not count and least:
                raise self.failure("expected at least 1 input, got none")
            return (*self.op.inputs, *(f"arg{i}" for i in range(count - len(self.op.inputs))))
        return names

    @cached_property
    def declared_inputs(self) -> Sequence[str]:
        """The inputs for which a symbol makes variables when they are left out."""
        return self._input_names or ()

    def written(self, count: int, training: bool) -> tuple[int, ...]:
        """Return the positions, among `count` inputs, of those that a call may write to."""
        rule = self.op.traits.get("written")
        facts = self.attrs | {"training": training, "count": count} if rule else {}
        return tuple(rule(**wanted_by(rule, facts))) if rule else self.mutated

    def expecting(
        self,
        shapes: Sequence[Shape | None],
        dtypes: Sequence[DType | None],
        dialect: array.Dialect | None = None,
    ) -> "Operation":
        """Return a copy that knows its outputs: a graph can tell more than the attributes do."""
        informed = copy.copy(self)
        informed.expected, informed.plans = (shapes, dtypes), {}
        informed.dialect = dialect or self.dialect
        return informed

    def on(self, context: Context) -> "Operation":
        """Return a copy for a graph that runs on a context, whichever its attributes name."""
        placed = copy.copy(self)
        placed.context = context
        return placed

    def with_state(self) -> "Operation":
        """Return a copy for one node, whose kernel can keep things from call to call."""
        own = copy.copy(self)
        own.node_state, own.plans = {}, {}
        return own

    def deduce_shapes(
        self, known: Sequence[Shape | None], least_rank: int, symbolic: bool
    ) -> Sequence[Shape | None]:
        """Given shapes for the inputs and then the outputs, return them with all that follows."""
        return _deduce_shapes(self, tuple(known), least_rank, symbolic)

    def deduce_dtypes(self, known: Sequence[DType | None]) -> Sequence[DType | None]:
        """Like `deduce_shapes`, for dtypes."""
        key: tuple[Any, ...] = tuple(known)
        return _deduce_dtypes(self, key)

    def failure(self, cause: object) -> MXNetError:
        """Return the error to raise for something that this operator cannot do."""
        return MXNetError(f"{self.op.name}: {cause}")

    def _trait(self, name: str, default: Any) -> Any:
        value: Any = self.op.traits.get(name, default)
        return value(**wanted_by(value, self.attrs)) if callable(value) else value

    def _claims(self, rule: Rule, known: Sequence[Any], symbolic: bool) -> list[Any]:
        count = len(known) - self.num_outputs
        wanted = wanted_by(rule, {**self.attrs, "symbolic": symbolic})
        try:
            inputs, outputs = rule(known[:count], known[count:], **wanted)
        except (ValueError, ArithmeticError) as error:
            raise self.failure(error) from error.__cause__
        claims: list[Any] = [None] * len(known)
        claims[: min(len(inputs), count)] = inputs[:count]
        claims[count : count + min(len(outputs), self.num_outputs)] = outputs[: self.num_outputs]
        return claims

    def _merged(
        self,
        known: Sequence[Any],
        claims: list[Any],
        merge: Callable[[Any, Any], Any],
        noun: str,
        show: Callable[[Any], str],
    ) -> list[Any]:
        for position, value in enumerate(known):
            try:
                claims[position] = merge(value, claims[position])
            except ValueError:
                names = (*self.input_names(len(known) - self.num_outputs), *self.output_names)
                raise self.failure(
                    f"expected {noun} {show(claims[position])} for {names[position]}, "
                    f"got {show(value)}"
                ) from None
        return claims

    def __reduce__(self) -> tuple[Any, ...]:
        return Operation, (self.op, self.given)

    def __copy__(self) -> "Operation":
        twin = object.__new__(Operation)
        vars(twin).update(vars(self))
        return twin

    def __repr__(self) -> str:
        return f"{self.op.name}({', '.join(f'{key}={text}' for key, text in self.text.items())})"


# Graphs repeat their layers, and programs that edit a graph infer it again and again.
@lru_cache(maxsize=4096)
def _deduce_shapes(
    operation: Operation, known: tuple[Shape | None, ...], least_rank: int, symbolic: bool
) -> Sequence[Shape | None]:
    if operation.op.infer_shapes is None:
        return known
    claims = operation._claims(operation.op.infer_shapes, known, symbolic)
    count = len(known) - operation.num_outputs
    if least_rank and () not in known[:count] and not operation.op.traits.get("axisless"):
        claims[count:] = [(1,) if shape == () else shape for shape in claims[count:]]
    for shape in claims:
        if shape and (len(shape) > MAX_RANK or any(size and size < 0 for size in shape)):
            raise operation.failure(f"its attributes and inputs give the impossible shape {shape}")
    return tuple(operation._merged(known, claims, merge_shapes, "shape", str))


@lru_cache(maxsize=4096)
def _deduce_dtypes(operation: Operation, known: tuple[DType | None, ...]) -> Sequence[DType | None]:
    claims = operation._claims(operation.op.infer_dtypes, known, True)
    return tuple(operation._merged(known, claims, merge_dtypes, "dtype", name_of))


def _snapshot(value: Any) -> Any:
    # The caller may go on to change a list, and the text is made only when asked for.
    return list(value) if isinstance(value, list) else value


def _has_gradient(value: Any) -> bool:
    """Say whether an attribute's value is, or lists, an array of floats that is on the tape."""
    items = value if isinstance(value, list | tuple) else [value]
    entries = [x._entry for x in items if isinstance(x, array.Array) and x._type in FLOATS]
    return any(entry and entry[0].saved is not None for entry in entries)


def _parse(op: Operator, given: Mapping[str, Any]) -> dict[str, Any]:
    attrs: dict[str, Any] = {}
    for key, value in given.items():
        # Within a trace the array may only be mapped. Reading its number tells `vmap` to loop.
        if modes.recording and _has_gradient(value) and not modes.traces:
            raise MXNetError(
                f"{op.name}: {key} is a number, through which no gradient flows, but it was given "
                "a recorded array: use operators on arrays, or pass its detach()"
            )
        if key in op.attributes or (key.startswith("__") and key.endswith("__")):
            continue
        if op.open and key not in op.supplied:
            attrs[key] = as_text(value)
        elif op.attributes:
            raise MXNetError(
                f"{op.name}: unknown attribute {key!r}{suggestion(key, op.shown)}; "
                f"expected some of {', '.join(op.shown)}"
            )
        else:
            warnings.warn(f"{op.name} has no attributes, so {key!r} is ignored", stacklevel=2)
    for key, (_, parse, expected, default) in op.attributes.items():
        value = given.get(key)
        if default is not REQUIRED and (key not in given or is_absent(value)):
            attrs[key] = None if key in given and op.attributes[key].optional else default
        elif key not in given:
            raise MXNetError(f"{op.name}: the attribute {key} is required ({expected})")
        else:
            try:
                attrs[key] = parse(value)
            except PARSE_ERRORS:
                shown = reprlib.repr(value)
                raise MXNetError(f"{op.name}: expected {expected} for {key}, got {shown}") from None
    return attrs


attributes.install(Operation)
bind: Callable[[Operator, dict[str, Any]], Operation] = attributes.bind
