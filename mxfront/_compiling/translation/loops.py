"""Writing loops: counting in C, loading globals once, and checking indices only at the ends."""

import ast
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple

from mxfront._compiling.kinds import BOOL, CONSTANT, INT, LONGS, NONE, OBJECT
from mxfront._compiling.translation import operations
from mxfront._compiling.translation.arrays import WRITABLE
from mxfront._compiling.translation.expressions import Atom
from mxfront._compiling.translation.flows import keys_of
from mxfront._compiling.translation.liveness import assigned, nodes
from mxfront._compiling.translation.outline import bindings
from mxfront._compiling.translation.scope import is_temporary
from mxfront._compiling.translation.values import Value
from mxfront._compiling.translation.writer import Loop, Writer

_SIGNS: dict[type[ast.AST], str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}


class Cursor(NamedTuple):
    """A place among the items of a `for` loop."""

    advance: Callable[[], None]  # Writes the fetching of an item, or a `break` if there is none.
    rest: str  # The items that are left, as an object.
    size: str | None = None  # How many there are, at most.
    ends: tuple[str, str] | None = None  # Of a range: its first and its last number.


def _cursor(w: Writer, target: Any, items: Any) -> Cursor:
    """Write what comes before a loop over some items."""
    name = getattr(items, "meaning", "").removeprefix("builtins.")
    numbers = items.args[0].args if name == "reversed" else items.args if name == "range" else []
    if name == "zip":
        parts = [_cursor(w, *each) for each in zip(target.elts, items.args, strict=True)]
        counts = [part.size for part in parts if part.size]
        rest = f"zip({', '.join(part.rest for part in parts)})"
        return Cursor(lambda: _advance(parts), rest, counts[0] if counts else None)
    if name == "enumerate":
        return _enumerated(w, target.elts, *items.args)
    if w.may_leave and numbers and all(w.value(each).is_whole for each in numbers):
        return _range(
            w, w.value(target), [w.value(x).slot("int") for x in numbers], name != "range"
        )
    if w.may_leave and not name and all(kind.rank > 0 for kind in w.value(items).kinds):
        return _along(w, w.value(target), w.value(items))
    return _iterator(w, w.value(target), operations.on_objects(w, items))


def _advance(cursors: Sequence[Cursor]) -> None:
    for cursor in cursors:
        cursor.advance()


def _counted(
    w: Writer, count: str, fetch: Callable[[str], None]
) -> tuple[Callable[[], None], str, str]:
    done, total = w.new("int64_t", "done"), w.new("int64_t", "count")
    w.write(f"{done} = 0", f"{total} = {count}")

    def advance() -> None:
        with w.block(f"if {done} >= {total}"):
            w.write("break")
        fetch(done)
        w.write(f"{done} += 1")

    return advance, done, total


def _range(w: Writer, target: Value, numbers: list[str], is_reversed: bool) -> Cursor:
    given = [*["0"] * (len(numbers) == 1), *numbers, "1"][:3]
    w.guard([*(f"not mx_is_moderate({each})" for each in numbers), f"{given[2]} == 0"])
    start, step = w.new("int64_t", "start"), w.new("int64_t", "step")

    def fetch(done: str) -> None:
        w.write(f"{target.slot('int')} = {start} + {done} * {step}")
        w.tagged(target, INT)

    advance, done, count = _counted(w, f"mx_count({', '.join(given)})", fetch)
    w.write(f"{start} = {given[0]}", f"{step} = {given[2]}")
    if is_reversed:
        w.write(f"{start} += ({count} - 1) * {step}", f"{step} = -{step}")
    rest = f"range({start} + {done} * {step}, {start} + {count} * {step}, {step})"
    return Cursor(advance, rest, count, (start, f"({start} + ({count} - 1) * {step})"))


def _along(w: Writer, target: Value, array: Value) -> Cursor:
    size = f"{array.slot('view')}.shape[0]" if array.kinds else "0"
    advance, done, count = _counted(w, size, lambda done: operations.take(w, target, array, done))
    return Cursor(advance, f"map({array.boxed()}.__getitem__, range({done}, {count}))", count)


def _iterator(w: Writer, target: Value, items: str) -> Cursor:
    w.write(f"{(iterator := w.new('object', 'items'))} = iter({items})")

    def advance() -> None:
        w.runs_python()
        w.write(f"{target.object} = next_of({iterator})")
        with w.block(f"if {target.object} is UNSEEN"):
            w.write(f"{iterator} = None", "break")
        w.tagged(target, OBJECT)

    return Cursor(advance, iterator)


def _enumerated(w: Writer, targets: Any, items: Any, first: Any = None) -> Cursor:
    start, target = w.value(first or ast.Constant(0)), w.value(targets[0])
    if not (start.is_whole and (w.may_leave or first is None)):
        counter = f"__import__('itertools').count(index({operations.on_objects(w, first)}))"
        parts = [_cursor(w, targets[1], items), _iterator(w, target, counter)]
        return Cursor(lambda: _advance(parts), f"zip({parts[1].rest}, {parts[0].rest})")
    if first:
        w.guard([f"not mx_is_moderate({start.slot('int')})"])
    inner, number = _cursor(w, targets[1], items), w.new("int64_t", "number")
    w.write(f"{number} = {start.slot('int') if start.kinds else 0}")

    def advance() -> None:
        inner.advance()
        w.write(f"{target.slot('int')} = {number}", f"{number} += 1")
        w.tagged(target, INT)

    return Cursor(advance, f"enumerate({inner.rest}, {number})", inner.size)


def hoistable(w: Writer, step: ast.AST, changing: Collection[str]) -> str | None:
    """Return C that reads a global or an attribute, if a loop may do that just once."""
    match step:
        case ast.Assign([ast.Name(target)], ast.Name(name)) if name not in w.variables:
            code = f"find({name!a})" if name not in w.steps.outline.rebound else None
        case ast.Assign([ast.Name(target)], ast.Attribute(ast.Name(owner), name)):
            value = w.variables[owner]
            is_steady = owner not in changing and not value.may_be_unbound
            is_steady = is_steady and name not in w.steps.outline.methods
            code = f"peek({value.boxed()}, {name!a})" if is_steady else None
        case _:
            return None
    if not is_temporary(target) or w.steps.assignments[target] > 1 or w.seen(target, CONSTANT):
        return None
    expected = w.expected(target)
    # Another thread may be about to set a flag.
    return code if expected and not {BOOL, NONE} & {*expected} else None


def _hoist(w: Writer, loop: Loop) -> None:
    if loop.step is None or loop.step in w.open or not w.may_leave:
        return
    for step in nodes(loop.step):
        is_done = any(step in each.hoisted for each in w.loops)
        if not is_done and (code := hoistable(w, step, loop.assigned)):
            target = w.value(step.targets[0])  # type: ignore[attr-defined]
            w.write(f"{target.object} = {code}")
            w.narrow(target, target.object, w.expected(target.name), w.leave)
            loop.hoisted.add(step)  # type: ignore[arg-type]


class _Proof:
    """Finds the indices that are linear in a loop's number, and so are in range if its ends are."""

    def __init__(self, w: Writer, loop: Loop, step: ast.For, ends: tuple[str, str]) -> None:
        self._w, self._counts = w, bindings([step])
        self._changing = {*loop.assigned}.difference(*map(assigned, _hoisted(w, loop)))
        self.conditions: dict[str, None] = {}
        self.proven: dict[ast.stmt, Collection[int]] = {}
        self._block(step.body, {step.target.id: tuple(f"<wide>{x}" for x in ends)}, {})  # type: ignore[attr-defined]

    def _ends(self, atom: Any, linear: dict[str, Any]) -> tuple[str, ...] | None:
        if not isinstance(atom, Atom) or getattr(atom, "id", None) not in (
            None,
            *self._w.variables,
        ):
            return None
        value = self._w.value(atom)
        if not value.kinds or not value.kinds <= LONGS:
            return None
        if value.name in self._changing:
            return linear.get(value.name)
        return (f"<wide>{value.slot('int')}",) * 2

    def _block(self, block: list[ast.stmt], linear: dict[str, Any], parts: dict[str, Any]) -> None:
        for step in block:
            match step:
                case ast.If(_, body, orelse):
                    for each in (body, orelse):
                        self._block(each, dict(linear), dict(parts))
                case ast.Assign([ast.Subscript() as place]):
                    self._access(step, place, linear, parts)
                case ast.Assign([ast.Name(name)], ast.Subscript() as place):
                    part = self._access(step, place, linear, parts)
                    if part and self._counts[name] == 1:
                        parts[name] = part
                case ast.Assign([ast.Name(name)], value) if self._counts[name] == 1:
                    if ends := self._computed(step, value, linear):
                        linear[name] = ends

    def _computed(self, step: ast.stmt, node: Any, linear: dict[str, Any]) -> Any:
        if not (isinstance(node, ast.BinOp) and type(node.op) in _SIGNS):
            return self._ends(node, linear)
        left, right = self._ends(node.left, linear), self._ends(node.right, linear)
        if not (left and right) or len(left[1] + right[1]) > 2000:
            return None
        if isinstance(node.op, ast.Mult) and left[0] != left[1] and right[0] != right[1]:
            return None
        ends = [f"({a} {_SIGNS[type(node.op)]} {b})" for a, b in zip(left, right, strict=True)]
        self.conditions |= dict.fromkeys(f"mx_is_moderate({each})" for each in ends)
        self.proven[step] = ()
        return tuple(f"<wide><int64_t>{each}" for each in ends)

    def _access(self, step: Any, place: ast.Subscript, linear: Any, parts: Any) -> Any:
        """Prove what can be of one access. Return its array's view, and the axes that it used."""
        if not isinstance(place.value, ast.Name):
            return None
        array, keys = self._w.value(place.value), keys_of(place)
        view, skipped = parts.get(array.name, (array.slot("view"), 0))
        is_steady = array.name in parts or array.name not in self._changing
        if not (is_steady and array.kinds and all(x.rank >= len(keys) for x in array.kinds)):
            return None
        axes = [WRITABLE] * isinstance(place.ctx, ast.Store)
        self.conditions |= dict.fromkeys([f"{view}.writable"] * len(axes))
        for axis, key in enumerate(keys):
            if ends := self._ends(key, linear):
                size = f"{view}.shape[{skipped + axis}]"
                self.conditions |= dict.fromkeys(f"0 <= {each} < {size}" for each in ends)
                axes.append(axis)
        self.proven[step] = axes
        are_numbers = all(isinstance(x, Atom) and self._w.value(x).kinds <= LONGS for x in keys)
        return (view, skipped + len(keys)) if are_numbers else None


def _hoisted(w: Writer, loop: Loop) -> Iterator[ast.stmt]:
    return (step for each in (*w.loops, loop) for step in each.hoisted)


def write_loop(
    w: Writer, step: ast.For | ast.While, body: Callable[[list[ast.stmt]], None]
) -> None:
    """Write a loop. `body` writes the steps in it."""
    loop = Loop(step, assigned(step))
    _hoist(w, loop)
    cursor = _cursor(w, step.target, step.iter) if isinstance(step, ast.For) else None
    if cursor and cursor.size:
        w.write(f"spend({cursor.size})")

    def write_turns() -> None:
        w.loops.append(loop)
        with w.block("while True"):
            if cursor:
                cursor.advance()
            if not (cursor and cursor.size):
                w.write("turns += 1")
                with w.block("if rarely(turns % TURNS == 0)"):
                    w.write("breathe()")
            body(step.body)
        w.loops.pop()
        w.step = step

    is_innermost = not any(isinstance(x, ast.For | ast.While) for x in nodes(step) if x is not step)
    proof = None
    if isinstance(step, ast.For) and cursor and cursor.ends and is_innermost and step not in w.open:
        proof = _Proof(w, loop, step, cursor.ends)
    if proof and any(proof.proven.values()):
        with w.block(f"if {' and '.join(proof.conditions)}"):
            w.proven = proof.proven
            write_turns()
            w.proven = {}
        with w.block("else"):
            write_turns()
    else:
        write_turns()
    if loop.leaves:
        with w.block("if rarely(site)"):
            w.keep(w.live.before[step] - loop.assigned)  # type: ignore[operator]
            if cursor:
                rest = w.rests.setdefault(step.rest, w.new("object", "rest"))  # type: ignore[union-attr]
                w.write(f"{rest} = {cursor.rest}")
            w.write("break")
        w.loops[-1].leaves = True
