"""A call's way to its node."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from mxfront import attribute
from mxfront import name as naming
from mxfront._core.accel import attributes
from mxfront._ir.graph import Entry, Node, own_variable, set_initializers
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.namespaces import EXTRAS, Operators, arrange
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Function, Operator
from mxfront.base import numeric_types

_Symbol: Any = None


def install(symbol_type: type) -> None:
    """Receive the class that wraps the outputs of a node."""
    global _Symbol
    _Symbol = symbol_type
    attributes.install_symbols(
        SimpleNamespace(
            Symbol=symbol_type,
            scopes=attribute._stack,
            namers=naming._stack,
            general_call=_general_call,
            set_initializers=set_initializers,
        )
    )


def symbol_function(op: Operator, name: str) -> Function:
    """Return an operator as a function on symbols. `name` is the stem of its automatic names."""
    hint, call = name.lower(), attributes.compose

    def function(*args: Any, **kwargs: Any) -> Any:
        return call(op, hint, args, kwargs)

    return function


F = Operators(symbol_function)


def _general_call(op: Operator, hint: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    if op.variadic or not op.input_set.isdisjoint(kwargs) or not _all_inputs(op, args):
        named, loose, kwargs = arrange(op, args, kwargs, _Symbol, EXTRAS["symbol"])
        return compose(op, hint, [*loose], named, kwargs)
    return compose(op, hint, args, {}, kwargs)


def _all_inputs(op: Operator, args: Sequence[Any]) -> bool:
    for arg in args:
        if not isinstance(arg, _Symbol):
            return False
    return len(args) <= len(op.inputs)


def compose(
    op: Operator, hint: str, loose: Sequence[Any], named: dict[str, Any], given: dict[str, Any]
) -> Any:
    """Return the symbol of a new node. `named` and `given` are used up.

    As an array does, the result has the dialect of the first input.
    """
    name, attr = given.pop("name", None), given.pop("attr", None)
    if given.pop("out", None) is not None:
        raise TypeError(f"{op.name}: a symbol cannot be written to out")
    if given and not op.attributes:  # Such an operator ignores keywords, but must not lose inputs.
        named |= {key: given.pop(key) for key in list(given) if isinstance(given[key], _Symbol)}
    scope = attribute._stack.entered[-1]
    operation = bind(op, given | scope.get(attr) if attr or scope._attr else given)
    name = naming._stack.entered[-1].get(name, hint)

    if named:
        loose = [*(named.pop(role) for role in op.inputs if op.variadic and role in named), *loose]
    kind = type(loose[0]) if loose else next(map(type, named.values()), _Symbol)
    inputs = [sole_output(operation, symbol) for symbol in loose]
    if named or len(inputs) != operation.arity:
        roles = operation.declared_inputs or operation.input_names(len(inputs) + len(named))
        for role in roles[len(inputs) :]:
            symbol = named.pop(role, None)
            inputs.append(
                own_variable(operation, name, role)
                if symbol is None
                else sole_output(operation, symbol)
            )
        if named:
            raise operation.failure(
                f"expected the inputs {', '.join(roles)}, got {', '.join(named)}"
            )
        operation.input_names(len(inputs))
    if "initializers" in op.traits:
        set_initializers(operation, inputs)
    node = Node(operation, tuple(inputs), name)
    if operation.num_visible == 1:
        return kind(((node, 0),))
    return kind(tuple([(node, output) for output in range(operation.num_visible)]))


def sole_output(operation: Operation, symbol: Any) -> Entry:
    """Return the one output of a symbol that is to be an input."""
    heads: tuple[Entry, ...] = symbol._heads
    if len(heads) != 1:
        raise operation.failure(
            f"expected a symbol with one output, got {symbol} with {len(heads)}"
        )
    return heads[0]


def _hint(op: Operator) -> str:
    # MXNet reaches the arithmetic operators through their old aliases, which name the nodes.
    old = op.traits["aliases"][-1]
    return old.lower() if op.traits["differentiable"] else op.name


_HINTS = {op: _hint(op) for operators in BINARY.values() for op in operators[1:]}


def combine(this: Any, name: str, other: Any, reflected: bool) -> Any:
    """Apply a function of two operands to a symbol and a number, or a symbol of its shape."""
    operators = BINARY[name]
    if isinstance(other, _Symbol):
        op = operators.elementwise
        return attributes.compose(op, _HINTS[op], (other, this) if reflected else (this, other), {})
    if isinstance(other, numeric_types):
        op = operators.reflected if reflected else operators.scalar
        # MXNet could not load the text "True" as a scalar.
        scalar = int(other) if isinstance(other, bool | np.bool_) else other
        return attributes.compose(op, _HINTS[op], (this,), {"scalar": scalar})
    raise TypeError(f"{name}: expected a Symbol or a number, got {type(other).__name__}")
