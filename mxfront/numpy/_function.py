"""How a function of `mx.np` is declared. One body serves arrays, symbols and saved graphs.

    @function("_npi_flip")
    def flip(m: Tensor, axis: Axes = None, out: Out = None) -> Tensor:
        return F.flip(m, axis=...)

A body computes only with the operators in `F`, with Python's signs and subscripts, and with other
functions of `mx.np`. It may read its inputs' shapes and dtypes, but not their elements. On arrays,
those operators run at once, and the tape records them. Called with a symbol, the function makes a
node under MXNet's name instead. That is lowered by running the body on placeholders.

| Annotation | What the body gets | In a node |
|---|---|---|
| `Tensor` | an `ndarray`, or None | an input |
| `Operand` | the same, but a number stays a number | an input, or for a number an attribute |
| `Tensors` | a list of `ndarray`s | inputs, and their count as `num_args` |
| any other | the value as given | an attribute, so it must be a literal or a dtype |

`out` is applied to the result, and the body never sees it.

A node's shapes and dtypes follow from the operators that its body calls. A graph infers the two
apart, while a body needs both, so each rule supposes the other.
"""

import ast
import inspect
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Annotated, Any, TypeAlias, cast

import numpy as np

from mxfront._core.accel import array, dispatch
from mxfront._core.devices import Context, cpu
from mxfront._core.errors import MXNetError
from mxfront._core.modes import modes
from mxfront._ir.control import no_kernel
from mxfront._ir.lowering import NeedsValues, OpenNumber, lowered
from mxfront._ir.typing import Type
from mxfront._ops.composites import COMPOSITE
from mxfront._ops.inference import NOTHING, Claims, DTypes, Shapes, is_complete
from mxfront._ops.joining import MAX_PARTS, numbered_outputs
from mxfront._ops.namespaces import Operators
from mxfront._ops.registry import COMPOSITES, Function, Operator, Traits
from mxfront.ndarray import NDArray
from mxfront.ndarray._nested import is_read_as_numbers
from mxfront.numpy._array import DIALECT, NUMBERS, asarray, in_dialect, ndarray
from mxfront.numpy._methods import Body
from mxfront.numpy._plain import targets_of
from mxfront.numpy._promotion import as_operand
from mxfront.numpy._symbol import _Symbol
from mxfront.symbol import Symbol
from mxfront.symbol._calls import compose

# A body is checked as if it got arrays. `Any` admits the symbols and lists that callers may give.
Tensor: TypeAlias = Annotated[ndarray | Any, "an array"]
Operand: TypeAlias = Annotated[ndarray | Any, "an array or a number"]
Tensors: TypeAlias = Annotated[Sequence[Tensor], "a sequence of arrays"]
Out: TypeAlias = NDArray | tuple[NDArray, ...] | None

_WORDS = {"inf": math.inf, "-inf": -math.inf, "nan": math.nan, "true": True, "false": False}
# `RuntimeError` covers MXNetError and NotImplementedError.
_COMPLAINTS = (ArithmeticError, AssertionError, LookupError, RuntimeError, TypeError, ValueError)
_USUAL_SHAPES = ((1, 1), (1,), (3, 3), (1, 1, 1), (1, 1, 1, 1), (1, 1, 1, 1, 1))


class ShapeError(MXNetError, ValueError):
    """Arguments that do not fit. NumPy raises ValueError, and MXNet often its own class."""


def _on_arrays(op: Operator, name: str) -> Function:
    def function(*args: Any, **kwargs: Any) -> Any:
        try:
            result = (modes.lowering or dispatch).call(op, args, kwargs)
        except MXNetError as error:
            raise ShapeError(*error.args) if type(error) is MXNetError else error from None
        return list(map(in_dialect, result)) if isinstance(result, list) else in_dialect(result)

    return function


# The operators and the primitives, giving arrays of `mx.np`. Inputs come by position.
F = Operators(_on_arrays)


def into(out: Any, compute: Function, *args: Any) -> Any:
    """Return `stored(compute(*args), out)`, with no other thread's write to `out` in between."""
    if out is None:
        return compute(*args)
    targets = (out,) if type(out) is ndarray else targets_of(out)
    return array.write(targets, lambda: stored(compute(*args), out))


def stored(result: Any, out: Any) -> Any:
    """Write a result to `out`, if there is one, and return what the caller gets."""
    if out is None:
        return result
    if type(result) is not ndarray and isinstance(result, list | tuple):
        return type(result)(map(stored, result, out))
    target: Any = out[0] if isinstance(out, tuple) else out
    if not isinstance(target, NDArray):
        raise TypeError(f"expected an ndarray for out, got {type(target).__name__}")
    if target.shape != result.shape:
        raise ShapeError(f"expected shape {result.shape} for out, got {target.shape}")
    given, wanted = result._type, target._type
    if given is not wanted and not np.can_cast(given, wanted, "same_kind"):
        raise TypeError(f"cannot write {result._view.dtype} to an array of {target._view.dtype}")
    target[...] = result
    return target


def function(
    *names: str,
    outputs: int | Callable[..., int] = 1,
    keeps_dtype: bool = False,
    data_dependent: bool = False,
    random: bool = False,
    completes: Callable[..., Shapes] | None = None,
    saved_as: Function | None = None,
) -> Callable[[Body], Body]:
    """Declare a function, and the operator that stands for it in a graph.

    The first of `names` is the one to save; by default it is "_npi_" and the function's. `outputs`
    is their number, or gives it from the attributes by keyword. `keeps_dtype` promises that all
    outputs have the first input's; `data_dependent` says that values decide an output's shape.
    `completes` gives what the inputs' shapes imply for each other, with the attributes by keyword.
    `saved_as` serves where MXNet saves one of the core's operators instead. It has the function's
    parameters, and gives that symbol, or None for a call that the operator cannot do.
    """

    def declare(body: Body) -> Body:
        schema = _Schema(body, outputs, random)
        own = names or (f"_npi_{body.__name__}",)
        traits = Traits(name=own[0], random=random, data_dependent=data_dependent)
        op = schema.operator(traits, keeps_dtype, completes)
        COMPOSITES.update(dict.fromkeys(own, op))
        COMPOSITE[op] = lambda operation: schema.bound(operation.attrs, operation.num_outputs)

        @wraps(body)
        def public(*args: Any, **kwargs: Any) -> Any:
            given = schema.arranged(args, kwargs)
            out = given.pop("out", None)
            if not modes.symbolic and not schema.has_symbols(given):
                if modes.recording:
                    schema.check_gradients(given)
                return schema.run(given) if out is None else into(out, schema.run, given)
            if out is not None:
                raise TypeError(f"{body.__name__}: a symbol cannot be written to out")
            starts_with_symbol = isinstance(given.get(schema.first), Symbol)
            core = saved_as(**given) if saved_as and starts_with_symbol else None
            return schema.node(op, given) if core is None else core

        return cast(Body, public)

    return declare


class _Schema:
    """What a body's signature says."""

    def __init__(self, body: Function, outputs: int | Callable[..., int], random: bool) -> None:
        self._body, self._outputs = body, outputs
        parameters = inspect.signature(body).parameters
        self._positional = [n for n, p in parameters.items() if p.kind is p.POSITIONAL_OR_KEYWORD]
        self._defaults = {n: p.default for n, p in parameters.items() if p.default is not p.empty}
        self._known, self.first = parameters.keys(), next(iter(parameters))
        kinds = {name: parameter.annotation for name, parameter in parameters.items()}
        self._texts = [name for name, kind in kinds.items() if kind is str]
        self._inputs = {n: kind for n, kind in kinds.items() if kind in (Tensor, Operand, Tensors)}
        # A sampler's node lists all its parameters, with None for those that are inputs.
        self._listed = [n for n, kind in kinds.items() if random and kind is Operand]

    def arranged(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        """Return a call's arguments by name."""
        given = dict(zip(self._positional, args, strict=False), **kwargs)
        if len(given) != len(args) + len(kwargs) or not given.keys() <= self._known:
            inspect.signature(self._body).bind(*args, **kwargs)  # It words the error.
        return given

    def has_symbols(self, given: dict[str, Any]) -> bool:
        """Say whether any input is a symbol."""
        for name, kind in self._inputs.items():
            value = given.get(name)
            if isinstance(value, Symbol) or (
                kind is Tensors
                and isinstance(value, list | tuple)
                and any(isinstance(item, Symbol) for item in value)
            ):
                return True
        return False

    def check_gradients(self, given: dict[str, Any]) -> None:
        """Refuse a recorded array as an argument that the body reads as plain numbers."""
        for name, value in given.items():
            if name not in self._inputs and is_read_as_numbers(value):
                raise MXNetError(
                    f"{self._body.__name__.lstrip('_')}: no gradient flows through {name}, but it "
                    "was given a recorded array: pass its detach()"
                )

    def run(self, given: dict[str, Any]) -> Any:
        """Call the body, with arrays made of its inputs."""
        for name, kind in self._inputs.items():
            value = given.get(name)
            if value is None:
                continue
            if kind is Tensors:
                given[name] = parts = list(value)
                given[name] = [x if type(x) is ndarray else as_operand(x, given) for x in parts]
            elif type(value) is not ndarray and not (
                kind is Operand and isinstance(value, NUMBERS)
            ):
                is_alone = kind is Tensor and isinstance(value, OpenNumber)  # Such as an index.
                given[name] = asarray(value) if is_alone else as_operand(value, given)
        return self._body(**given)

    def node(self, op: Operator, given: dict[str, Any]) -> Any:
        """Return the symbol of a call. An input that is no symbol becomes an attribute."""
        inputs: list[Symbol] = []
        absent: dict[str, str] = {}
        given = {name: self._defaults.get(name) for name in self._listed} | given
        for name, kind in self._inputs.items():
            value = given.get(name)
            if value is None:
                given.pop(name, None)
                absent[name] = "None"
            elif kind is Tensors or isinstance(value, Symbol):
                parts = list(given.pop(name)) if kind is Tensors else [given.pop(name)]
                inputs += [x if isinstance(x, Symbol) else _constant(x, parts) for x in parts]
                given |= absent | ({"num_args": len(parts)} if kind is Tensors else {})
        given = dict.fromkeys(self._listed, "None") | given
        attrs = {
            key: str(value) if isinstance(value, Context) else getattr(value, "_view", value)
            for key, value in given.items()
            if value is not None or self._defaults.get(key, ()) is not None
        }
        # MXNet needs the attributes whose defaults differ from those of its operator.
        symbol = compose(
            op, op.name, inputs, {}, {k: "None" if v is None else v for k, v in attrs.items()}
        )
        return _Symbol(symbol._heads) if self._outputs == 1 else list(_Symbol(symbol._heads))

    def bound(self, text: dict[str, str], num_outputs: int) -> Function:
        """Return a node's work, as a function of its inputs."""
        attrs = self._parsed(text)
        count = attrs.pop("num_args", None)
        attrs = {k: v for k, v in attrs.items() if v is not None or k not in self._listed}
        names = [name for name in self._inputs if name not in attrs]

        def call(*inputs: Any) -> Any:
            given, rest = dict(attrs), list(inputs)
            for name in names:
                if self._inputs[name] is Tensors:
                    given[name], rest = rest[:count], rest[count or len(rest) :]
                elif rest:
                    given[name] = rest.pop(0)
            was_symbolic, modes.symbolic = modes.symbolic, False
            try:
                result = self.run(given)
            finally:
                modes.symbolic = was_symbolic
            results = list(result) if isinstance(result, list | tuple) else [result]
            if len(results) != num_outputs or rest:
                name = self._body.__name__.lstrip("_")
                raise ShapeError(f"{name}: cannot give {num_outputs} outputs of these inputs")
            return list(map(asarray, results)) if len(results) > 1 else asarray(results[0])

        return call

    def _parsed(self, text: dict[str, str]) -> dict[str, Any]:
        # A graph runs on its executor's context, and has no `out`.
        attrs = {key: _literal(value) for key, value in text.items() if key not in ("ctx", "out")}
        attrs |= {key: text[key] for key in self._texts if key in text}
        if unknown := attrs.keys() - self._known - {"num_args"}:
            raise ValueError(f"unknown attribute {min(unknown)!r}")
        return attrs

    def operator(self, given: Traits, keeps_dtype: bool, completes: Function | None) -> Operator:
        """Return the operator of the function's nodes."""

        def outputs(**text: str) -> list[str]:
            attrs = self._defaults | self._parsed(text)
            count = self._outputs(**attrs) if callable(self._outputs) else self._outputs
            if not 1 <= count <= MAX_PARTS:
                raise ValueError(f"expected 1 to {MAX_PARTS:,} outputs, got {count}")
            return ["output"] if count == 1 else numbered_outputs(count)

        def shapes(inputs: Shapes, outputs: Shapes, *, symbolic: bool, **text: str) -> Claims:
            if completes and len(inputs) == len(self._inputs) and not all(map(is_complete, inputs)):
                inputs = completes(*inputs, **self._parsed(text))
            return _shapes_of(self.bound(text, len(outputs)), inputs, given["data_dependent"])

        def dtypes(inputs: DTypes, outputs: DTypes, *, symbolic: bool, **text: str) -> Claims:
            if keeps_dtype and inputs:
                return (), [inputs[0]] * len(outputs)
            return _dtypes_of(self.bound(text, len(outputs)), inputs)

        def kernel(*inputs: Any, **text: str) -> Any:
            no_kernel()

        rules = Traits(outputs=outputs, infer=shapes, dtype=dtypes, axisless=True, dialect=DIALECT)
        op = Operator(kernel, given | rules)
        op.least_inputs = 0
        return op


def _result_types(body: Function, suppositions: Iterable[Sequence[Type]]) -> list[Type]:
    """Return those for the first inputs that the body takes. Raise ValueError if it takes none."""
    complaints: list[Exception] = []
    for inputs in suppositions:
        try:
            return lowered(body, inputs, DIALECT, cpu())[1]
        except NeedsValues as refusal:
            return [Type(result._shape, result._type) for result in refusal.args]
        except _COMPLAINTS as error:
            complaints.append(error)
    # A TypeError is likely to be about a dtype that was only supposed.
    raise ValueError(min(complaints, key=lambda error: isinstance(error, TypeError)))


def _shapes_of(body: Function, inputs: Shapes, data_dependent: bool) -> Claims:
    """The shape rule. Where values may decide a shape, any input may be a mask."""
    if not all(map(is_complete, inputs)):
        return inputs, ()
    dtypes: DTypes = [np.bool_] if data_dependent else [np.float32, np.int64]
    with suppress(*[ValueError] * data_dependent):
        found = _result_types(body, ([Type(shape, dtype) for shape in inputs] for dtype in dtypes))
        return inputs, [each.shape for each in found]
    return inputs, ()


def _dtypes_of(body: Function, inputs: DTypes) -> Claims:
    """The dtype rule."""
    if None not in inputs:
        suppositions = ([Type(shape, dtype) for dtype in inputs] for shape in _USUAL_SHAPES)
        with suppress(ValueError):  # It may only need other shapes.
            return (), [each.dtype for each in _result_types(body, suppositions)]
    return NOTHING


@function("_npi_literal")
def _literal_beside(others: Tensors, values: Any) -> Any:
    return as_operand(values, {"others": others})


def _constant(value: Any, parts: Sequence[Any]) -> Any:
    symbols = [part for part in parts if isinstance(part, Symbol)]
    if symbols and isinstance(value, float | list | tuple):  # Their dtypes decide its own.
        return _literal_beside(symbols, value)
    values = asarray(value)._view
    attrs = {"object": values.tolist(), "dtype": values.dtype}
    return compose(COMPOSITES["_npi_array"], "_npi_array", [], {}, attrs)


def _literal(text: str) -> Any:
    """Return the value that an attribute's text spells, or else the text."""
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return _WORDS[text] if text in _WORDS else ast.literal_eval(text)
    return text
