"""The operator table: how an operator is declared, and how it is found."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import (
    Annotated,
    Any,
    NamedTuple,
    TypeAlias,
    TypedDict,
    TypeVar,
    Unpack,
    get_type_hints,
    overload,
)

from numpy.typing import NDArray

from mxfront._core.errors import MXNetError
from mxfront._ops.attribute_types import Ignored, Last, Parser, parser_for
from mxfront._ops.inference import Rule, same_dtype
from mxfront._ops.signatures import parameters_of, with_signature
from mxfront._ops.unsupported import refusal

Array: TypeAlias = NDArray[Any]
Function: TypeAlias = Callable[..., Any]
Attrs: TypeAlias = dict[str, Any]  # An operation's attributes, parsed.
Routine: TypeAlias = Annotated[Function, "replaceable"]  # See `op`.
T = TypeVar("T")
Declared = TypeVar("Declared", bound=Function)  # A function that a decorator hands back.

REQUIRED: Any = object()
# Keyword parameters that the caller of a kernel fills in. They are not attributes.
SUPPLIED = ("training", "result_shape", "result_dtype", "result_types", "node_state", "attrs")

OPERATORS: dict[str, "Operator"] = {}  # Those declared so far, by name and by alias.
DEFERRED: list[str] = []  # Modules that declare more.
COMPOSITES: dict[str, "Operator"] = {}  # See `_ops.composites`. Only `find` looks here.
PRIMITIVES: dict[str, "Operator"] = {}  # Likewise.
COMPOSITES_IN: list[str] = []  # The modules that declare both, handed down from above.


class Attribute(NamedTuple):
    """One typed attribute of an operator."""

    annotation: Any
    parse: Parser
    expected: str
    default: Any

    @property
    def optional(self) -> bool:
        """Whether None is one of its values, rather than a way to ask for the default."""
        return self.expected.endswith("or None")

    @property
    def ignored(self) -> bool:
        """Whether it only tunes MXNet's engine."""
        return self.annotation is Ignored


class Traits(TypedDict, total=False):
    """What `op` is told beyond the kernel's signature.

    Where a function may stand, it names the attributes that it needs as keyword-only parameters.
    """

    name: str  # Default: the kernel's.
    aliases: Sequence[str]
    doc: str  # Default: the kernel's docstring.
    infer: Rule  # Shapes. Without one, they are known only once the kernel has run.
    dtype: Rule  # Default: all inputs and outputs have one dtype.
    inputs: Callable[..., Sequence[str]]  # The inputs in use, where attributes decide that.
    outputs: Sequence[str] | Callable[..., Sequence[str]]  # Their names.
    visible: int | Callable[..., int]  # How many of them a caller gets. Default: all.
    mutates: Sequence[str] | Callable[..., Sequence[str]]  # The inputs that it writes to.
    # The positions that a call may write to, if not just those. It can name `training`, `count`.
    written: Callable[..., Sequence[int]]
    initializers: Mapping[str, str]  # The `__init__` attribute of variables given as inputs.
    methods: Sequence[str]  # Names under which it is a method of arrays and symbols.
    dialect: Any  # Of a composite: that of the arrays which its function takes and gives.
    axisless: bool  # A result without axes stays so, where others would get one of size 1.
    keeps_shape: bool  # Its first output has its first input's shape. `same_shape` implies this.
    data_dependent: bool  # An output's shape depends on the values. No `infer` implies this.
    broadcasts: bool  # Gradients have the output's shape, and must be summed to the input's.
    differentiable: bool  # False: the gradient is zero, so no rule is needed.
    shares_input: bool  # A result on an input's memory is not copied. Only passes use these.
    random: bool | Callable[..., bool]  # Two equal calls may differ.
    random_in_prediction: bool | Callable[..., bool]  # Outside training too. Default: `random`.


class Operator:
    """One row of the table. Calling it runs the bare kernel on NumPy arrays."""

    def __init__(self, kernel: Function, traits: Traits) -> None:
        parameters = parameters_of(kernel)
        defaults = kernel.__kwdefaults__ or {}
        self.kernel = kernel
        self.traits = traits
        self.name = traits.get("name", kernel.__name__)
        self.doc = traits.get("doc", kernel.__doc__ or "")
        self.inputs = parameters.positional
        self.variadic = parameters.variadic
        self.open = parameters.open
        self.least_inputs = len(self.inputs) or 1  # Of a variadic one.
        self.supplied = tuple(name for name in parameters.keywords if name in SUPPLIED)
        self.attributes = {
            name: Attribute(kind, *parser_for(kind), defaults.get(name, REQUIRED))
            for name in parameters.keywords
            if name not in SUPPLIED and (kind := _annotation(kernel, name)) is not Routine
        }
        self.shown = {name: x for name, x in self.attributes.items() if x.annotation is not Last}
        self.defaults = {name: defaults[name] for name in self.attributes if name in defaults}
        self.counts_inputs = self.variadic is not None and "num_args" in self.attributes
        # The keywords with which a call may hold more than inputs by position and attributes.
        self.reserved = frozenset(
            (*self.inputs, "out", "name", *(self.attributes if self.open else ()))
        )
        self.input_set = frozenset(self.inputs)
        self.infer_shapes = traits.get("infer")
        self.infer_dtypes = traits.get("dtype", same_dtype)
        self.gradients: list[tuple[tuple[str, ...], Function]] = []
        self.operations: dict[Any, Any] = {}  # The `attributes` accelerator's cache.

    def __call__(self, *inputs: Any, **attributes: Any) -> Any:
        """Run the kernel, with nothing parsed, checked or converted."""
        return self.kernel(*inputs, **self.defaults | attributes)

    @overload
    def gradient(self, rule: Declared, /) -> Declared: ...
    @overload
    def gradient(self, *inputs: str) -> Callable[[Declared], Declared]: ...
    def gradient(self, *inputs: Any) -> Any:
        """Declare the gradient of the named inputs; used bare, of the first.

        See `_ops.derivative` for how a rule is written.
        """
        if callable(inputs[0]):
            return self.gradient(self.inputs[0] if self.inputs else str(self.variadic))(inputs[0])

        def declare(rule: Function) -> Function:
            self.gradients.append((inputs, rule))
            return rule

        return declare

    def __reduce__(self) -> tuple[Any, ...]:
        return find, (self.name,)

    def __repr__(self) -> str:
        return f"<operator {self.name}>"


def _annotation(kernel: Function, name: str) -> Any:
    if name not in kernel.__annotations__:
        raise TypeError(f"{kernel.__name__}: the attribute {name} needs an annotation, such as int")
    kind = kernel.__annotations__[name]
    return get_type_hints(kernel, include_extras=True)[name] if isinstance(kind, str) else kind


class Table(dict[Operator, T]):
    """A further fact about some operators, which any module may define and fill."""

    def rule(self, *operators: Operator) -> Callable[[T], T]:
        """Return a decorator that makes a function the entry of these operators."""

        def enter(entry: T) -> T:
            self.update(dict.fromkeys(operators, entry))
            return entry

        return enter


def op(**traits: Unpack[Traits]) -> Callable[[Function], Operator]:
    """Add a NumPy kernel to the table. Its signature is the operator's schema.

    Positional parameters are the inputs, and `*inputs` takes any number. Keyword-only ones are
    the attributes, typed by their annotations (see `_ops.attribute_types`), in the order in which
    a caller may give them by position. A kernel may also ask for `training`, and for the inferred
    `result_shape` and `result_dtype` of its first output, or `result_types`: that pair for every
    output. `node_state` is a dict that lasts as long as an executor, and otherwise None. `attrs`
    holds all the attributes, for a kernel that passes them on. A keyword annotated `Routine` is no
    attribute: it is a function that the kernel calls, which a row of the kernel table may replace.

    A kernel runs only on inputs that inference accepted. It returns an array, or a sequence with
    one for each output. Each is cast to its inferred dtype and, if it is not contiguous or is a
    view of an input, copied. A ValueError from a kernel or a rule reaches the user as an
    MXNetError that names the operator.
    """
    return declaring(OPERATORS, traits)


def declaring(table: dict[str, Operator], traits: Traits) -> Callable[[Function], Operator]:
    """Return the decorator that enters a kernel in a table, under names that no other has."""

    def declare(kernel: Function) -> Operator:
        operator = Operator(kernel, traits)
        names = (operator.name, *traits.get("aliases", ()))
        if taken := [name for name in names if name in OPERATORS or name in PRIMITIVES]:
            raise ValueError(f"there is an operator named {taken[0]} already")
        table.update(dict.fromkeys(names, operator))
        return operator

    return declare


def variant_of(
    model: Operator,
    without: Sequence[str] = (),
    before: str | None = None,
    inputs: Sequence[str] = (),
) -> Callable[[Function], Function]:
    """Give a kernel that takes `**attrs` the keyword parameters of `model`, with their defaults.

    It may name some of them, to read them or to change a type or a default. Those that it adds
    come last, or `before` one of the others. A kernel that names no inputs has `inputs`, or else
    those of `model`.
    """

    def declare(kernel: Function) -> Function:
        own, theirs = parameters_of.__wrapped__(kernel), parameters_of(model.kernel)
        names = [name for name in theirs.keywords if name not in without]
        at = names.index(before) if before else len(names)
        names[at:at] = [name for name in own.keywords if name not in names]
        kinds = model.kernel.__annotations__ | kernel.__annotations__
        keywords = {name: kinds[name] for name in names}
        defaults = model.defaults | (kernel.__kwdefaults__ or {})
        positional = own.positional or inputs or theirs.positional
        return with_signature(positional, keywords, defaults)(kernel)

    return declare


def lookup(name: str) -> Operator | None:
    """Return the operator of a name or alias, if there is one."""
    for module in DEFERRED if name not in OPERATORS else ():
        import_module(module)
        if name in OPERATORS:
            break
    return OPERATORS.get(name)


def all_operators() -> dict[str, Operator]:
    """Return the whole table, by name and by alias."""
    for module in DEFERRED:
        import_module(module)
    return OPERATORS


def find(name: str) -> Operator:
    """Like `lookup`, but raise MXNetError for an unknown name."""
    first, second = (_other, lookup) if name.startswith("_np") else (lookup, _other)
    operator = OPERATORS.get(name) or PRIMITIVES.get(name) or first(name) or second(name)
    if operator is None:
        unknown = MXNetError(f"unknown operator {name!r:.100}{suggestion(name, OPERATORS)}")
        raise refusal(name) or unknown
    return operator


def _other(name: str) -> Operator | None:
    for module in () if name in COMPOSITES else COMPOSITES_IN:
        import_module(module)
    return COMPOSITES.get(name) or PRIMITIVES.get(name)


def suggestion(name: str, known: Mapping[str, Any]) -> str:
    """Return " (did you mean ...?)" if `name` is close to a known one."""
    from difflib import get_close_matches

    alike = [other for other in known if other.startswith("_") == name.startswith("_")]
    close = get_close_matches(name[:100], alike, n=1, cutoff=0.7)
    return f" (did you mean {close[0]!r}?)" if close else ""
