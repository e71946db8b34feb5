"""Patterns: operator calls, written as text, that are matched against nodes."""

import ast
from typing import Any, NamedTuple, TypeAlias

from mxfront._ir.graph import Entry, Node
from mxfront._ops.attribute_types import PARSE_ERRORS
from mxfront._ops.registry import Operator, find, suggestion

_Operand: TypeAlias = "Pattern | str"


class Match(NamedTuple):
    """What the names in a pattern stand for."""

    inputs: dict[str, Entry]
    rest: dict[str, tuple[Entry, ...]]
    attributes: dict[str, Any]


class Pattern:
    """A call such as `Convolution(relu(x), *rest, kernel=(1, 1), num_filter=n, **others)`."""

    def __init__(self, call: ast.expr) -> None:
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise ValueError(f"expected an operator's call in a pattern, got {ast.unparse(call)!r}")
        self.op: Operator = find(call.func.id)
        operands, self._rest = call.args, None
        match operands:
            case [*operands, ast.Starred(ast.Name(name))]:
                self._rest = name
        self._operands: list[_Operand] = [
            each.id if isinstance(each, ast.Name) else Pattern(each) for each in operands
        ]
        self._required: dict[str, Any] = {}
        self._captured: dict[str, str] = {}
        self._others: str | None = None
        for keyword in call.keywords:
            self._read_attribute(keyword.arg, keyword.value)
        unmentioned = self.op.attributes.keys() - {*self._required, *self._captured, "num_args"}
        self._unmentioned = [key for key in unmentioned if not self.op.attributes[key].ignored]

    def _read_attribute(self, key: str | None, value: ast.expr) -> None:
        attributes = self.op.attributes
        if key is None and isinstance(value, ast.Name):
            self._others = value.id
        elif key is None or key not in attributes:
            hint = suggestion(str(key), attributes)
            raise ValueError(f"{self.op.name} has no attribute {key!r}{hint}")
        elif isinstance(value, ast.Name):
            self._captured[key] = value.id
        else:
            try:
                self._required[key] = attributes[key].parse(ast.literal_eval(value))
            except PARSE_ERRORS:
                expected, got = attributes[key].expected, ast.unparse(value)
                raise ValueError(f"expected a name or {expected} for {key}, got {got}") from None

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        """Read a pattern. Nothing in it is run."""
        try:
            return cls(ast.parse(text.strip(), mode="eval").body)
        except SyntaxError as error:
            raise ValueError(f"cannot read the pattern {text!r}: {error.msg}") from None

    def match(self, node: Node) -> Match | None:
        """Return what the names stand for, if this is the form of `node`."""
        found = Match({}, {}, {})
        return found if self._matches(node, found) else None

    def _matches(self, node: Node, found: Match) -> bool:
        if node.operation is None or node.operation.op is not self.op:
            return False
        count = len(self._operands)
        if len(node.inputs) < count or (len(node.inputs) > count and not self._rest):
            return False
        if self._rest and not _bound(found.rest, self._rest, node.inputs[count:]):
            return False
        return self._has_attributes(node, found) and all(
            _bound(found.inputs, operand, entry)
            if isinstance(operand, str)
            else entry[1] == 0 and operand._matches(entry[0], found)
            for operand, entry in zip(self._operands, node.inputs, strict=False)
        )

    def _has_attributes(self, node: Node, found: Match) -> bool:
        attrs, declared = node.operation.attrs, self.op.attributes
        others = {
            key: attrs[key] for key in self._unmentioned if attrs[key] != declared[key].default
        }
        others |= {key: attrs[key] for key in attrs.keys() - declared.keys()}
        return (
            all(attrs[key] == value for key, value in self._required.items())
            and all(_bound(found.attributes, n, attrs[key]) for key, n in self._captured.items())
            and (_bound(found.attributes, self._others, others) if self._others else not others)
        )


def _bound(names: dict[str, Any], name: str, value: Any) -> bool:
    """Let a name stand for a value, unless it stands for another already."""
    earlier = names.setdefault(name, value)
    return earlier is value or bool(earlier == value)
