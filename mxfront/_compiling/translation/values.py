"""How compiled code holds a value, and how it turns one into a Python object and back.

A variable is several of C's: a *slot* for each C type among its kinds, a Python object, and a *tag*
with one bit set for the kind that it has now. The C compiler removes what is never needed.
"""

import ast
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from mxfront._compiling import kinds
from mxfront._compiling.errors import BuildError
from mxfront._compiling.kinds import (
    BOOL,
    BYTES,
    C_TYPES,
    CHAR,
    COMPLEX,
    FLOAT,
    INT,
    NONE,
    OBJECT,
    WIDE,
    Kind,
)
from mxfront._compiling.translation.arithmetic import SLOT_TYPES, Number, literal

# For each of Python's numbers: its object from its slot, a test of an object, and that one's value.
_PYTHONS = {
    BOOL: ("<object><bint>{}", "({0} is True or {0} is False)", "({} is True)"),
    INT: ("<object>{}", "mx_is_int({})", "mx_int_of({})"),
    WIDE: ("from_wide({})", "is_wide({})", "wide_of({})"),
    FLOAT: ("<object>{}", "PyFloat_CheckExact({})", "PyFloat_AS_DOUBLE({})"),
    COMPLEX: ("from_complex({})", "PyComplex_CheckExact({})", "mx_complex_of({})"),
    CHAR: (
        "PyUnicode_FromOrdinal(<int>{})",
        "(PyUnicode_CheckExact({0}) and PyUnicode_GET_LENGTH({0}) == 1)",
        "character({}, 0)",
    ),
}


class Names:
    """What a module's functions share: the kinds' bits, and objects that are made on import."""

    def __init__(self) -> None:
        self._bits = {OBJECT: 2}
        self.objects: dict[str, str] = {}  # By the expression that makes each.

    def mask(self, *some: Kind) -> str:
        """Return the bits of some kinds in a tag."""
        bits = [self._bits.setdefault(kind, 2 << len(self._bits)) for kind in some]
        if len(self._bits) > 62:
            raise BuildError("a module can be compiled for 62 types at most")
        return f"{sum(bits)}ULL"

    def made(self, expression: str) -> str:
        """Return the name of an object."""
        return self.objects.setdefault(expression, f"c{len(self.objects)}")

    def constant(self, value: Any) -> str:
        """Return the name of a literal's object."""
        return self.made(f"eval({ast.unparse(ast.Constant(value))!a}, {{}})")

    def classes(self, kind: Kind) -> list[str]:
        """Return the names of what `support.classes` gives for a kind."""
        found = self.made(f"support['classes']({kind.library!r}, {kind.dtype!r})")
        return [self.made(f"{found}[{position}]") for position in range(4)]

    def unboxing(self, kind: Kind, source: str) -> tuple[str, str, str]:
        """Return a test that an object is of a kind, and then its slot's value and its owner."""
        if kind in _PYTHONS:
            return _PYTHONS[kind][1].format(source), _PYTHONS[kind][2].format(source), source
        if kind == NONE:
            return f"{source} is None", "", source
        if kind == BYTES:
            return f"PyBytes_CheckExact({source})", f"mx_view_of_bytes({source})", source
        array, element, plain, _ = self.classes(kind)
        c_type = C_TYPES[kind.dtype]
        if kind.is_number:
            return f"type({source}) is {element}", f"(<{c_type}*>mx_payload({source}))[0]", source
        layout = f"(&probe, {source}, {plain}, {kind.rank}, sizeof({c_type}))"
        if kind.library.startswith("mx."):
            test = f"(loan := borrowed{layout}) is not None"
            return f"type({source}) is {array} and {test}", "probe", "loan"
        return f"type({source}) is {array} and viewed{layout}", "probe", source


class Value:
    """A variable. Its C names begin with `prefix`."""

    def __init__(self, names: Names, prefix: str, name: str = "") -> None:
        self.names, self.prefix, self.name = names, prefix, name
        self.kinds: set[Kind] = set()
        self.object = f"{prefix}_object"  # Itself, a number's own object, or an array's owner.
        self.may_be_unbound = False
        self.keeps_objects = False  # A number that came as an object keeps that, for later use.
        self.may_be_boxed = False  # It may have such an object.

    @property
    def has_tag(self) -> bool:
        """Whether it takes a variable to say what it holds."""
        return len(self.kinds) != 1 or self.may_be_unbound or self.may_be_boxed

    @property
    def tag(self) -> str:
        """Its tag, which is 0 while it is unbound."""
        return f"{self.prefix}_tag" if self.has_tag else self.names.mask(*self.kinds)

    @property
    def slots(self) -> list[str]:
        """The slots that its kinds need."""
        return sorted({kind.slot for kind in self.kinds} - {""})

    @property
    def has_object(self) -> bool:
        """Whether it may be other than a number."""
        return not all(kind.is_number for kind in self.kinds)

    @property
    def is_whole(self) -> bool:
        """Whether it is always an integer that its slot "int" holds, and Python takes as one."""
        return all(x.is_integer and x.slot == "int" and not x.is_mutable for x in self.kinds)

    @property
    def may_lack_object(self) -> bool:
        """Whether its object may be read, as it is copied, though it never had one."""
        is_mixed = self.may_be_unbound or any(kind.is_number for kind in self.kinds)
        return is_mixed and (self.has_object or self.may_be_boxed)

    def slot(self, slot: str) -> str:
        """Return the C that holds it while its kind has that slot."""
        return f"{self.prefix}_{slot}"

    def parts(self) -> Iterator[tuple[str, str]]:
        """Yield the type and the name of each of its C variables, but for the object."""
        if self.has_tag:
            yield "uint64_t", self.tag
        yield from ((SLOT_TYPES[slot], self.slot(slot)) for slot in self.slots)

    def test(self, some: Collection[Kind]) -> str:
        """Return a test that it has one of some kinds, or "" if it always has."""
        return "" if self.kinds <= {*some} else f"({self.tag} & {self.names.mask(*sorted(some))})"

    def number(self, kind: Kind) -> Number | None:
        """Return it as a number while it has some kind, if that is a number or an element."""
        if kind.rank == 0:
            return element(kind, f"(<{C_TYPES[kind.dtype]}*>{self.slot('view')}.data)[0]")
        return Number(kind, self.slot(kind.slot)) if kind.is_number else None

    def boxed(self) -> str:
        """Return it as a Python object."""
        ways: dict[str, list[Kind]] = {}
        for kind in sorted(self.kinds):
            ways.setdefault(self._boxed_as(kind), []).append(kind)
        code = chosen((self.test(some), way) for way, some in ways.items()) if ways else "None"
        return f"({self.object} if {self.tag} & BOXED else {code})" if self.may_be_boxed else code

    def _boxed_as(self, kind: Kind) -> str:
        slot = self.slot(kind.slot)
        if kind.library == "object":
            return self.object
        if not kind.is_number:
            return f"indexed({self.object}{'[0]' * kind.library.startswith('mx.')}, {slot})"
        if kind in _PYTHONS:
            return f"({_PYTHONS[kind][0].format(slot)})"
        _, cls, _, maker = self.names.classes(kind)
        if kind.library.startswith("mx.") or kind.dtype == "bool":
            return f"{maker}({_PYTHONS[WIDE][0].format(slot) if kind.slot == 'wide' else slot})"
        return f"scalar[{C_TYPES[kind.dtype]}]({cls}, <{C_TYPES[kind.dtype]}>{slot})"


class Literal(Value):
    """A constant."""

    def __init__(self, names: Names, value: Any) -> None:
        super().__init__(names, "")
        kind = kinds.of(value)
        self.kinds = {kind if kind.is_number or kind == NONE else OBJECT}
        self.value, self.object = value, names.constant(value)

    def slot(self, slot: str) -> str:
        return literal(self.value) if slot in self.slots else ""

    def boxed(self) -> str:
        return self.object


def element(kind: Kind, place: str) -> Number:
    """Return the number at a place in an array of some kind."""
    read = f"({place} != 0)" if kind.dtype == "bool" else place
    return Number(kind.number, f"(<{SLOT_TYPES[kind.number.slot]}>{read})")


def global_value(name: str) -> str:
    """Return a global or a builtin, or UNSEEN if there is none."""
    return f"mx_find(namespace, builtin_names, {name!a}, UNSEEN)"


def chosen(cases: Iterable[tuple[str, str]]) -> str:
    """Return the expression of the first case whose test holds. The last one's always does."""
    *first, (_, last) = cases
    return (
        f"({''.join(f'{code} if {test} else ' for test, code in first)}{last})" if first else last
    )
