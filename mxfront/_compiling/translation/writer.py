"""Writing one function's Cython: its variables, branches on their kinds, and ways out to Python."""

import ast
import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mxfront._compiling.kinds import BIGINT, CONSTANT, INT, NONE, OBJECT, WIDE, Kind
from mxfront._compiling.translation.arithmetic import Number
from mxfront._compiling.translation.flows import Flows
from mxfront._compiling.translation.scope import is_temporary
from mxfront._compiling.translation.steps import Steps
from mxfront._compiling.translation.values import Literal, Names, Value, chosen

_MOST_COMBINATIONS = 256


class Case(NamedTuple):
    """A step in C, for operands of certain kinds. If a risk holds, Python does the step."""

    lines: tuple[str, ...]
    kind: Kind | None = None  # That of the target afterwards, if the step changes that.
    risks: tuple[str, ...] = ()


@dataclass
class Loop:
    """A loop that is being written."""

    step: ast.stmt | None  # None for the function's body.
    assigned: Collection[str]
    leaves: bool = False
    hoisted: set[ast.stmt] = field(default_factory=set)  # Its steps that were done before it.


class Writer:
    """The state of one function's translation. It is written again until `state` stays the same."""

    def __init__(
        self, steps: Steps, types: Mapping[str, frozenset[Kind]], names: Names, flows: Flows
    ) -> None:
        self.steps, self.names, self.flows, self._types = steps, names, flows, types
        self.live = steps.live
        self.variables = {
            name: Value(names, f"{'t' if is_temporary(name) else 'v'}_{name}", name)
            for name in sorted(steps.locals)
        }
        for name in self.live.at_start - {*steps.parameters}:
            self.variables[name].may_be_unbound = True
        self.arguments = [Value(names, f"p_{name}", name) for name in steps.parameters]
        for argument in self.arguments:
            argument.object = self.variables[argument.name].object
        self.result = Value(names, "result.r")
        self.result.may_be_unbound = True
        self.open: set[ast.stmt | None] = set()  # The loops in which any Python code may run.
        self.long: set[ast.stmt | None] = set()  # Those that call a function with a loop.
        self.used_keys: set[str] = set()
        self.constants = dict(steps.tables)  # The globals whose values it counts on.
        self.start()

    def start(self) -> None:
        """Begin the text anew."""
        self.lines: list[tuple[int, str]] = []  # Each with its line in the source.
        self.step: ast.stmt = self.steps.function.definition
        self.loops = [Loop(None, self.steps.locals)]
        self.sites: dict[tuple[ast.stmt, bool], int] = {}
        self.kept: dict[str, Value] = {}  # Copies of variables, as they were on leaving.
        self.rests: dict[str, tuple[str, str]] = {}  # What is left of each loop, and if it is.
        self.scratch: dict[str, str] = {}  # Further C variables, with their types.
        self.extra: list[Value] = []  # Further variables, for the arguments of calls.
        self.proven: dict[ast.stmt, Collection[int]] = {}  # Steps, or their axes, with no risk.
        self.may_leave = True  # Not within `try` or `with`, whose handlers Python would not have.
        self._indent = 1

    def state(self) -> Any:
        """Return what has been inferred."""
        values = (*self.variables.values(), *self.arguments, self.result)
        return (
            len(self.open),
            len(self.long),
            len(self.flows.uses),
            [(len(x.kinds), x.may_be_boxed) for x in values],
        )

    def write(self, *lines: str) -> None:
        """Add lines at the current depth."""
        self.lines += ((self.step.lineno, "    " * self._indent + line) for line in lines)

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        """Indent what is written meanwhile, under a header unless that is empty."""
        if header:
            self.write(f"{header}:")
        count = len(self.lines)
        self._indent += bool(header)
        yield
        if header and count == len(self.lines):
            self.write("pass")
        self._indent -= bool(header)

    def new(self, c_type: str, stem: str) -> str:
        """Return a new C variable."""
        self.scratch[name := f"{stem}{len(self.scratch)}"] = c_type
        return name

    def value(self, atom: Any) -> Value:
        """Return a variable or a constant."""
        if isinstance(atom, ast.Constant):
            return Literal(self.names, atom.value)
        return self.variables[atom.id]

    def seen(self, name: str, kind: Kind) -> bool:
        """Say whether the file of types lists a kind for a variable, which then matters."""
        key = self.steps.keys.get(name, "")
        if is_listed := kind in self._types.get(key, ()):
            self.used_keys.add(key)
        return is_listed

    def expected(self, name: str, source: Value | None = None) -> list[Kind]:
        """Return the kinds to look for in an object that goes to a variable, if that will pay."""
        key = self.steps.keys.get(name, "")
        found = {*self._types.get(key, ())} - {CONSTANT}
        found -= {INT} if WIDE in found else set()
        uses = {"number" if kind.is_number else "array" for kind in found - {NONE}}
        if found & {OBJECT, BIGINT} or not uses or (source and OBJECT not in source.kinds):
            return []
        if any(kind.is_number and kind.library.startswith("mx.") for kind in found):
            return []
        if not all(self.flows.is_used(use, (self.steps, name)) for use in uses):
            return []
        self.used_keys.add(key)
        return sorted(found)

    # Leaving for the interpreter.

    def leave(self, result: Value | None = None) -> None:
        """Let Python do this step and the rest, or only the rest with `result` as an object."""
        live = (self.live.after if result else self.live.before)[self.step]
        self.keep(name for name in live if not (result and name == result.name))
        if result:
            self.tagged(self._kept(result), OBJECT)
        site = self.sites.setdefault((self.step, bool(result)), len(self.sites) + 1)
        self.write(f"site = {site}", "break")
        self.loops[-1].leaves = True

    def guard(self, risks: Sequence[str]) -> None:
        """Leave if any of some risks holds."""
        if risks:
            with self.block(f"if rarely({' or '.join(f'({x})' for x in dict.fromkeys(risks))})"):
                self.leave()

    def keep(self, names: Any) -> None:
        """Copy those of some variables that the innermost loop assigns to. Outer ones do the rest.

        Reading the variables themselves later would keep them all in registers all the time.
        """
        for name in sorted(x for x in names if x in self.loops[-1].assigned):
            value = self.variables[name]
            kept = self._kept(value)
            slots = [f"{kept.slot(slot)} = {value.slot(slot)}" for slot in value.slots]
            self.write("; ".join([f"{kept.tag} = {value.tag}", *slots]))

    def _kept(self, value: Value) -> Value:
        kept = self.kept.setdefault(value.name, Value(self.names, f"k{value.prefix}"))
        kept.kinds, kept.object = kept.kinds | value.kinds, value.object
        kept.may_be_unbound, kept.may_be_boxed = True, value.may_be_boxed
        return kept

    # Values.

    def tagged(self, target: Value, kind: Kind, flags: str = "") -> None:
        """Note that a variable has just been given a value of some kind."""
        target.kinds.add(kind)
        if target.has_tag:
            self.write(f"{target.tag} = {self.names.mask(kind)}{flags}")

    def share(self, value: Value) -> None:
        """Make a number of `mx.nd` or `mx.np` a real array, if it is about to get a second name."""
        mutable = [kind for kind in value.kinds if kind.is_number and kind.is_mutable]
        if mutable and value.name in self.live.after[self.step]:
            value.kinds.add(OBJECT)
            with self.block(f"if {value.test(mutable)}"):
                self.write(f"{value.object} = {value.boxed()}")
                self.tagged(value, OBJECT)

    def copy(
        self, target: Value, source: Value, expected: Sequence[Kind], fail: Callable[[], None]
    ) -> None:
        """Assign a value. An object must then be of an `expected` kind, if there are any."""
        if target is source:
            return
        narrows = bool(expected) and OBJECT in source.kinds and not isinstance(source, Literal)
        others = source.kinds - {OBJECT} if narrows else source.kinds
        if narrows:
            with self.block((others and f"if {source.test([OBJECT])}") or ""):
                self.narrow(target, source.object, expected, fail)
        if others:
            with self.block("else" * narrows):
                target.kinds |= others
                self.write(*(f"{target.slot(x)} = {source.slot(x)}" for x in source.slots))
                is_boxed = source.may_be_boxed and target.keeps_objects
                target.may_be_boxed |= is_boxed
                has_object = is_boxed or not all(kind.is_number for kind in others)
                if has_object and target.object != source.object:
                    self.write(f"{target.object} = {source.object}")
                if target.has_tag:
                    drops = source.may_be_boxed and not is_boxed
                    self.write(f"{target.tag} = {source.tag}{' & ~BOXED' * drops}")

    def narrow(
        self, target: Value, source: str, expected: Sequence[Kind], fail: Callable[[], None]
    ) -> None:
        """Assign an object, as one of the `expected` kinds if there are any."""
        for position, kind in enumerate(expected or [OBJECT]):
            test, slot, owner = self.names.unboxing(kind, source) if expected else ("", "", source)
            with self.block(test and f"{'el' * bool(position)}if {test}"):
                if slot:
                    self.write(f"{target.slot(kind.slot)} = {slot}")
                if owner != target.object:
                    self.write(f"{target.object} = {owner}")
                target.may_be_boxed |= (is_boxed := kind.is_number and target.keeps_objects)
                self.tagged(target, kind, " | BOXED" * is_boxed)
        if expected:
            with self.block("else"):
                fail()

    def pick(self, target: Value, test: str, source: Value) -> None:
        """Assign a number to a variable that has one, if a test holds, without a branch."""
        target.kinds |= source.kinds
        self.write(f"picked = {test}")
        for slot in source.slots:
            given = source.slot(slot), target.slot(slot)
            code = (
                "mx_pick(picked, {}, {})"
                if slot == "int" and target.has_tag
                else "{} if picked else {}"
            )
            self.write(f"{given[1]} = {code.format(*given)}")
        if target.has_tag:
            self.write(f"{target.tag} = mx_pick(picked, {source.tag} & ~BOXED, {target.tag})")

    def set_object(self, target: Value, code: str) -> None:
        """Assign the result of a step on Python's objects."""
        if code != target.object:
            self.write(f"{target.object} = {code}")
        target.keeps_objects = self.flows.is_used("object", (self.steps, target.name))
        expected = self.expected(target.name) if self.may_leave else []
        self.narrow(target, target.object, expected, lambda: self.leave(target))

    def runs_python(self) -> None:
        """Note that this step may run any code, and so change globals and attributes."""
        self.open |= {loop.step for loop in self.loops}

    # Branches on kinds.

    def choose(
        self,
        target: Value | None,
        operands: Sequence[Value],
        rule: Callable[..., Case | None],
        otherwise: Callable[[], None],
    ) -> None:
        """Write what `rule` gives for each combination of kinds, and `otherwise` where none."""
        combinations = list(itertools.product(*(sorted(each.kinds) for each in operands)))
        groups: dict[Any, dict[tuple[Kind, ...], Any]] = {}
        is_tried = self.may_leave and len(combinations) <= _MOST_COMBINATIONS
        for kinds in combinations:
            case = rule(*kinds) if is_tried else None
            groups.setdefault(case and case.lines, {})[kinds] = case
        ordered = sorted(groups.values(), key=lambda cases: None in cases.values())
        if target:
            target.kinds |= {x.kind for cases in ordered for x in cases.values() if x and x.kind}
        # The tests are made first, since a branch may add to the kinds of a variable.
        tests = [_among(operands, cases) for cases in ordered]
        for position, (test, cases) in enumerate(zip(tests, ordered, strict=True)):
            is_last = position == len(ordered) - 1
            header = "else" * bool(position) if is_last else f"{'el' * bool(position)}if {test}"
            with self.block(header):
                if None in cases.values():
                    otherwise()
                else:
                    self._write_cases(target, operands, cases)

    def _write_cases(
        self, target: Value | None, operands: Sequence[Value], cases: dict[Any, Case]
    ) -> None:
        def where(some: list[Any]) -> str:
            return _among(operands, some) if len(some) < len(cases) else ""

        risks = dict.fromkeys(risk for case in cases.values() for risk in case.risks)
        when = [where([key for key in cases if risk in cases[key].risks]) for risk in risks]
        self.guard(
            [f"({x}) and {test}" if test else x for x, test in zip(risks, when, strict=True)]
        )
        self.write(*next(iter(cases.values())).lines)
        kinds = sorted({case.kind for case in cases.values() if case.kind})
        if target and kinds and target.has_tag:
            tests = (where([key for key in cases if cases[key].kind == kind]) for kind in kinds)
            masks = (self.names.mask(kind) for kind in kinds)
            self.write(f"{target.tag} = {chosen(zip(tests, masks, strict=True))}")


def assignment(target: Value, number: Number | None) -> Case | None:
    """Return the case that gives a variable a number."""
    if number is None:
        return None
    return Case((f"{target.slot(number.kind.slot)} = {number.code}",), number.kind, number.risks)


def _among(values: Sequence[Value], combinations: Collection[tuple[Kind, ...]]) -> str:
    """Return a test that some values have one of some combinations of kinds, or "" for any."""
    if not values:
        return ""
    firsts: dict[tuple[Any, ...], list[Kind]] = {}
    for kind in sorted({each[0] for each in combinations}):
        rests = tuple(sorted(each[1:] for each in combinations if each[0] == kind))
        firsts.setdefault(rests, []).append(kind)
    terms = [
        " and ".join(filter(None, (values[0].test(kinds), _among(values[1:], rests))))
        for rests, kinds in firsts.items()
    ]
    return f"({' or '.join(terms)})" if all(terms) else ""
