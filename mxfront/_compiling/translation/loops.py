"""Writing loops: counting in C, loading globals once, and checking indices only at the ends."""

import ast
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from mxfront._compiling.kinds import BOOL, CONSTANT, INT, NONE, OBJECT
from mxfront._compiling.translation import complexes, operations
from mxfront._compiling.translation.arithmetic import literal
from mxfront._compiling.translation.bounds import Proof, few_numbers, is_short
from mxfront._compiling.translation.liveness import assigned, nodes
from mxfront._compiling.translation.scope import is_temporary
from mxfront._compiling.translation.values import Value, chosen, global_value
from mxfront._compiling.translation.writer import Loop, Writer


class Cursor(NamedTuple):
    """A place among the items of a `for` loop."""

    advance: Callable[[], None]  # Writes the fetching of an item, or a `break` if there is none.
    rest: str  # The items that are left, as an object.
    size: str | None = None  # How many there are, at most.
    held: tuple[str, ...] = ()  # Objects to let go of afterwards, which may close a generator.
    ends: tuple[str, str] | None = None  # Of a range: its first and its last number.


def _cursor(w: Writer, target: Any, items: Any) -> Cursor:
    """Write what comes before a loop over some items."""
    name = getattr(items, "meaning", "").removeprefix("builtins.")
    numbers = items.args[0].args if name == "reversed" else items.args if name == "range" else []
    if name == "zip":
        parts = [_cursor(w, *each) for each in zip(target.elts, items.args, strict=True)]
        counts = [part.size for part in parts if part.size]
        rest = f"zip({', '.join(part.rest for part in parts)})"
        held = tuple(each for part in parts for each in part.held)
        return Cursor(lambda: _advance(parts), rest, counts[0] if counts else None, held)
    if name == "enumerate":
        return _enumerated(w, target.elts, *items.args)
    if w.may_leave and numbers and all(w.value(each).is_whole for each in numbers):
        return _range(
            w, w.value(target), [w.value(x).slot("int") for x in numbers], name != "range"
        )
    if not name and (listed := few_numbers(items)):
        return _among(w, w.value(target), listed)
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
    return Cursor(advance, rest, count, (), (start, f"({start} + ({count} - 1) * {step})"))


def _among(w: Writer, target: Value, numbers: tuple[int, ...]) -> Cursor:
    def fetch(done: str) -> None:
        number = chosen((f"{done} == {i}", literal(x)) for i, x in enumerate(numbers))
        w.write(f"{target.slot('int')} = {number}")
        w.tagged(target, INT)

    advance, done, count = _counted(w, str(len(numbers)), fetch)
    return Cursor(advance, f"{w.names.constant(numbers)}[{done}:]", count)


def _along(w: Writer, target: Value, array: Value) -> Cursor:
    size = f"{array.slot('view')}.shape[0]" if array.kinds else "0"
    advance, done, count = _counted(w, size, lambda done: operations.take(w, target, array, done))
    return Cursor(advance, f"map({array.boxed()}.__getitem__, range({done}, {count}))", count)


def _iterator(w: Writer, target: Value, items: str) -> Cursor:
    source, done = w.new("object", "items"), w.new("int64_t", "done")
    w.write(f"{source} = begun({items})", f"{done} = 0")

    def advance() -> None:
        w.runs_python()
        w.write(f"{target.object} = next_of({source}, {done})", f"{done} += 1")
        with w.block(f"if {target.object} is UNSEEN"):
            w.write("break")
        w.tagged(target, OBJECT)

    return Cursor(advance, f"support['rest']({source}, {done})", held=(source,))


def _enumerated(w: Writer, targets: Any, items: Any, first: Any = None) -> Cursor:
    start, target = w.value(first or ast.Constant(0)), w.value(targets[0])
    if not (start.is_whole and (w.may_leave or first is None)):
        counter = f"__import__('itertools').count(index({operations.on_objects(w, first)}))"
        parts = [_cursor(w, targets[1], items), _iterator(w, target, counter)]
        return Cursor(
            lambda: _advance(parts), f"zip({parts[1].rest}, {parts[0].rest})", held=parts[0].held
        )
    if first:
        w.guard([f"not mx_is_moderate({start.slot('int')})"])
    inner, number = _cursor(w, targets[1], items), w.new("int64_t", "number")
    w.write(f"{number} = {start.slot('int') if start.kinds else 0}")

    def advance() -> None:
        inner.advance()
        w.write(f"{target.slot('int')} = {number}", f"{number} += 1")
        w.tagged(target, INT)

    return Cursor(advance, f"enumerate({inner.rest}, {number})", inner.size, inner.held)


def hoistable(w: Writer, step: ast.AST, changing: Collection[str]) -> str | None:
    """Return C that reads a global or an attribute, if a loop may do that just once."""
    match step:
        case ast.Assign([ast.Name(target)], ast.Name(name)) if name not in w.variables:
            code = global_value(name) if name not in w.steps.outline.rebound else None
        case ast.Assign([ast.Name(target)], ast.Attribute(ast.Name(owner), name)):
            value = w.variables[owner]
            is_steady = owner not in changing and not value.may_be_unbound
            is_steady = is_steady and name not in (*w.steps.outline.methods, *complexes.PARTS)
            is_integer = w.expected(target) == [INT]
            code = f"peek({value.boxed()}, {name!a}, {is_integer})" if is_steady else None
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


def write_loop(
    w: Writer, step: ast.For | ast.While, body: Callable[[list[ast.stmt]], None]
) -> None:
    """Write a loop. `body` writes the steps in it."""
    loop = Loop(step, assigned(step))
    _hoist(w, loop)
    cursor = _cursor(w, step.target, step.iter) if isinstance(step, ast.For) else None
    inner = [x for x in nodes(step) if isinstance(x, ast.For | ast.While) and x is not step]
    # Any other loop looks for signals and waiting threads now and then.
    is_tight = cursor and cursor.size and all(map(is_short, inner)) and step not in w.long
    if cursor and is_tight and not is_short(step):
        w.write(f"turns += {cursor.size}")

    def write_turns() -> None:
        w.loops.append(loop)
        with w.block("while True"):
            if cursor:
                cursor.advance()
            if not is_tight:
                w.write("turns += 1")
                with w.block("if rarely(turns > TURNS)"):
                    w.write("turns = 0", "breathe()")
            body(step.body)
        w.loops.pop()
        w.step = step

    proof = None
    if isinstance(step, ast.For) and cursor and cursor.ends and is_tight:
        hoisted = (assigned(x) for each in (*w.loops, loop) for x in each.hoisted)
        proof = Proof(w, step, cursor.ends, {*loop.assigned}.difference(*hoisted))
    if proof and any(proof.proven.values()) and not is_short(step):
        w.write(*proof.lines)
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
                names = w.new("object", "rest"), w.new("bint", "has")
                rest, is_there = w.rests.setdefault(step.rest, names)  # type: ignore[union-attr]
                w.write(f"{rest} = {cursor.rest}", f"{is_there} = True")
            w.write("break")
        w.loops[-1].leaves = True
    w.write(*(f"{each} = None" for each in (cursor.held if cursor else ())))
