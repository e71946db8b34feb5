"""Writing the steps that hold no others: in C for numbers and arrays, and else on objects."""

import ast
import copy
import pickle
from collections.abc import Callable, Sequence
from typing import Any

from mxfront._compiling.kinds import (
    BIGINT,
    BOOL,
    BYTES,
    CHAR,
    CONSTANT,
    INT,
    LONGS,
    NONE,
    OBJECT,
    WIDE,
    Kind,
)
from mxfront._compiling.translation import arithmetic, arrays, complexes
from mxfront._compiling.translation.arithmetic import Number, literal
from mxfront._compiling.translation.expressions import Atom
from mxfront._compiling.translation.flows import cut_of, keys_of
from mxfront._compiling.translation.liveness import assigned
from mxfront._compiling.translation.outline import OPERATORS
from mxfront._compiling.translation.scope import is_temporary
from mxfront._compiling.translation.values import Literal, Value, chosen, global_value
from mxfront._compiling.translation.writer import Case, Writer, assignment

_NARROWING = ("and", "mod", "rshift", "floordiv")  # They may bring 128 bits back to 64.
_RESERVED = {"include", "cimport", "cdef", "cpdef", "ctypedef", "DEF", "IF", "ELIF", "ELSE"}
_RESERVED |= {"NULL", "sizeof"}  # To Cython, these are no names.


def known(w: Writer, call: Any) -> str:
    """Return the name of the object that a call of a known function calls."""
    if "<locals>" in call.meaning:
        return w.value(call.func).boxed()
    if call.meaning.startswith(".") and isinstance(call.func, ast.Name):
        return global_value(call.func.id)
    return w.names.made(f"support['meaning'](namespace, {call.meaning!a})")


def on_objects(w: Writer, node: Any, runs_python: bool = True) -> str:
    """Return a node as Cython that computes on Python's objects."""

    def boxed(each: Any, parent: Any = None) -> Any:
        if isinstance(each, list):
            return [boxed(x, parent) for x in each]
        if isinstance(each, ast.Lambda):
            tree = pickle.dumps(
                ast.fix_missing_locations(ast.copy_location(ast.Expression(each), w.step))
            )
            return ast.Name(w.names.made(f"support['closure'](namespace, {tree!r})"))
        if isinstance(each, Atom) and not isinstance(parent, ast.JoinedStr):
            w.share(value := w.value(each))
            if value.name:
                w.flows.note("object", (w.steps, value.name))
            return ast.Name(value.boxed())
        if not isinstance(each, ast.AST):
            return each
        match each:
            case ast.Attribute(owner, name, ast.Load()) if each is node:
                return ast.Name(f"mx_get({boxed(owner).id}, {name!a})")
            case ast.Call(ast.Attribute(owner, name), atoms, []) if _is_method_call(each):
                given = ", ".join(boxed(atom).id for atom in (owner, *atoms))
                return ast.Name(f"call{len(atoms)}({name!a}, {given})")
            case ast.Attribute(owner, name, ast.Load()) if name in _RESERVED:
                return ast.Name(f"mx_get({boxed(owner).id}, {name!a})")
            case ast.keyword(name, atom) if name in _RESERVED:
                return ast.keyword(None, ast.Name(f"{{{name!a}: {boxed(atom).id}}}"))
        result = copy.copy(each)
        for field, child in ast.iter_fields(each):
            if field == "func" and hasattr(each, "meaning"):
                result.func = ast.Name(known(w, each))  # type: ignore[attr-defined]
            elif isinstance(each, ast.FormattedValue) and field == "value":
                w.write(f"{(name := w.new('object', 'shown'))} = {boxed(child).id}")
                result.value = ast.Name(name)  # type: ignore[attr-defined]
            else:
                setattr(result, field, boxed(child, each))
        return result

    if runs_python:
        w.runs_python()
    return ast.unparse(boxed(node))


def _is_method_call(call: ast.Call) -> bool:
    is_short = len(call.args) <= 3 and _are_atoms(call.args)
    # Cython has a quicker way for `append`.
    return is_short and not hasattr(call, "meaning") and getattr(call.func, "attr", "") != "append"


def truth(value: Value) -> str:
    """Return a test that a value is true."""

    def of(kind: Kind) -> str:
        if kind in (NONE, CHAR):
            return str(kind == CHAR)
        number = None if kind.is_complex else value.number(kind)
        return f"({number.code} != 0)" if number else f"(<bint>{value.boxed()})"

    cases = [(value.test([kind]), of(kind)) for kind in sorted(value.kinds)]
    return chosen(cases if len({code for _, code in cases}) > 1 else cases[:1] or [("", "True")])


def _set(w: Writer, target: Value, kind: Kind, code: str) -> None:
    w.write(f"{target.slot(kind.slot)} = {code}")
    w.tagged(target, kind)


def _computed(w: Writer, target: Value, sign: Any, numbers: list[Number], in_place: bool) -> Any:
    """Return an operator's result, in as many bits as the target was seen to need."""
    name = OPERATORS.get(type(sign), "")
    if any(each.kind.is_complex for each in numbers):
        return complexes.apply(name, numbers)
    number = arithmetic.apply(name, numbers, in_place, False) if name else None
    if number and number.kind in (INT, WIDE):
        if w.seen(target.name, BIGINT):
            return None
        if w.seen(target.name, WIDE):
            return arithmetic.apply(name, numbers, in_place, True)
        if name in _NARROWING:
            return arithmetic.converted(number, INT)
    return number._replace(risks=()) if number and w.step in w.proven else number


def _called(meaning: str, numbers: list[Number], function: str) -> Number | None:
    if meaning == "builtins.complex":
        return complexes.made(numbers)
    if any(each.kind.is_complex for each in numbers):
        return complexes.size(*numbers) if (meaning, len(numbers)) == ("builtins.abs", 1) else None
    return arithmetic.call(meaning, numbers, function)


def assign(w: Writer, target: Value, node: ast.expr) -> None:
    """Write `target = node`."""

    def otherwise() -> None:
        w.set_object(target, on_objects(w, node))

    def on_numbers(atoms: Sequence[Any], rule: Callable[[list[Number]], Number | None]) -> None:
        operands = [w.value(each) for each in atoms]

        def case(*kinds: Kind) -> Case | None:
            pairs = zip(operands, kinds, strict=True)
            numbers = [number for value, kind in pairs if (number := value.number(kind))]
            return assignment(target, rule(numbers)) if len(numbers) == len(kinds) else None

        w.choose(target, operands, case, otherwise)

    match node:
        case ast.Name(name) if name not in w.variables:
            _load_global(w, target, name)
        case ast.Name() | ast.Constant():
            copy_to(w, target, w.value(node), w)
        case ast.UnaryOp(ast.Not(), operand):
            _set(w, target, BOOL, f"not {truth(w.value(operand))}")
        case ast.Compare(left, [ast.Is() | ast.IsNot() | ast.In() | ast.NotIn() as sign], [right]):
            test = _relation(w, w.value(left), sign, w.value(right))
            is_negated = isinstance(sign, ast.IsNot | ast.NotIn)
            _set(w, target, BOOL, f"{'not ' * is_negated}({test})" if test else on_objects(w, node))
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
            on_numbers([left, right], lambda x: _computed(w, target, sign, x, False))
        case ast.UnaryOp(sign, operand):
            on_numbers([operand], lambda x: _computed(w, target, sign, x, False))
        case ast.Subscript(ast.Attribute(array), ast.Constant(int(axis))):
            _size(w, target, w.value(array), axis, otherwise)
        case ast.Subscript(array) if _are_atoms([array, *keys_of(node)]):
            _load(w, target, node)
        case ast.Subscript() if w.flows.is_used("array", (w.steps, target.name)) and (
            found := cut_of(node)
        ):
            _cut(w, target, node, *found, otherwise)
        case ast.Subscript(ast.Name() as text, ast.Slice(start, stop, None)) if start and stop:
            owner, ends = w.value(text), [w.value(start), w.value(stop)]
            code = on_objects(w, node)
            if owner.kinds == {OBJECT} and all(end.kinds == {INT} for end in ends):
                quick = f"(<str>{owner.object})[{':'.join(end.slot('int') for end in ends)}]"
                code = f"{quick} if PyUnicode_CheckExact({owner.object}) else {code}"
            w.set_object(target, code)
        case ast.Tuple(atoms) | ast.List(atoms) if _are_atoms(atoms):
            w.set_object(target, on_objects(w, node, runs_python=False))
        case ast.Call(_, [array], []) if getattr(node, "meaning", "") == "builtins.len":
            value = w.value(array)
            _size(w, target, value, 0, lambda: _set(w, target, INT, f"length({value.boxed()})"))
        case ast.Call(_, atoms, []) if getattr(node, "meaning", "") in arithmetic.FUNCTIONS:
            meaning, function = node.meaning, known(w, node)  # type: ignore[attr-defined]
            on_numbers(atoms, lambda x: _called(meaning, x, function))
        case ast.Attribute(owner, name) if name in complexes.PARTS:
            on_numbers([owner], lambda x: complexes.part(name, *x))
        case ast.Call(ast.Attribute(owner, name), [], []) if not hasattr(node, "meaning"):
            on_numbers([owner], lambda x: arithmetic.method(name, *x))
        case ast.Call(ast.Attribute(owner, "get"), [_] | [_, _] as atoms, []) if _are_atoms(atoms):
            table, *given = (on_objects(w, each) for each in (owner, *atoms))
            quick = f"(<dict>{table}).get({', '.join(given)})"
            w.set_object(
                target, f"{quick} if PyDict_CheckExact({table}) else {on_objects(w, node)}"
            )
        case _:
            otherwise()


def _are_atoms(nodes: Sequence[ast.expr]) -> bool:
    return all(isinstance(each, Atom) for each in nodes)


def copy_to(w: Writer, target: Value, source: Value, owner: Writer) -> None:
    """Give a value a second name, which is a variable of `owner`'s."""
    if w.flows.is_used("changed", (w.steps, source.name)):
        w.share(source)
    target.keeps_objects = owner.flows.is_used("object", (owner.steps, target.name))
    w.copy(target, source, owner.expected(target.name, source) if w.may_leave else [], w.leave)


def _load_global(w: Writer, target: Value, name: str) -> None:
    constant = w.steps.outline.constants.get(name)
    if constant and w.may_leave and w.seen(target.name, CONSTANT):
        w.constants[name] = constant.value
        w.copy(target, w.value(constant), [], w.leave)
    else:
        w.write(f"{target.object} = {global_value(name)}")
        with w.block(f"if rarely({target.object} is UNSEEN)"):
            w.write(f"undefined({name!a})")
        w.set_object(target, target.object)


def _relation(w: Writer, left: Value, sign: ast.cmpop, right: Value) -> str | None:
    """Return `left is right` or `left in right`, if that needs no object."""
    if not isinstance(right, Literal):
        return None
    if isinstance(sign, ast.Is | ast.IsNot):
        if right.value is not None:
            return None
        some = left.kinds & {NONE, OBJECT}
        return f"{left.test(some) or True} and {left.object} is None" if some else "False"
    if left.kinds == {CHAR} and isinstance(right.value, str) and 0 < len(right.value) < 100:
        return " or ".join(f"{left.slot('int')} == {literal(each)}" for each in right.value)
    return None


def _size(w: Writer, target: Value, array: Value, axis: int, otherwise: Callable[[], None]) -> None:
    size = assignment(target, Number(INT, f"{array.slot('view')}.shape[{axis}]"))
    has_shape = isinstance(w.step.value, ast.Call)  # type: ignore[attr-defined]

    def case(kind: Kind) -> Case | None:
        return size if 0 <= axis < kind.rank and (has_shape or kind.library != "bytes") else None

    w.choose(target, [array], case, otherwise)


def _position(w: Writer, node: ast.Subscript) -> str | None:
    """Return an index as C, if it is an integer's and what it selects from may be a list."""
    if w.value(node.value).kinds != {OBJECT} or not isinstance(node.slice, Atom):
        return None
    key = w.value(node.slice)
    return key.slot("int") if key.kinds and key.is_whole else None


def _load(w: Writer, target: Value, node: ast.Subscript) -> None:
    array, keys = w.value(node.value), [w.value(each) for each in keys_of(node)]

    def case(kind: Kind, *kinds: Kind) -> Case | None:
        if kind.library == "bytes" and isinstance(node.slice, ast.Tuple):
            return None
        numbers = [key.number(each) for key, each in zip(keys, kinds, strict=True)]
        return arrays.load(target, array, kind, numbers, w.proven.get(w.step, ()))

    def otherwise() -> None:
        code = on_objects(w, node)
        if index := _position(w, node):
            code = f"item({array.object}, {index}) if is_sequence({array.object}) else {code}"
        is_text = index and w.may_leave and w.expected(target.name) == [CHAR]
        if is_text:
            with w.block(f"if has_character({array.object}, {index})"):
                _set(w, target, CHAR, f"character({array.object}, {index})")
        with w.block("else" if is_text else ""):
            w.set_object(target, code)

    # A part that is soon done with needs no reference of its own to the array.
    is_in_c = all(x.rank >= len(keys) > 0 and x != BYTES for x in array.kinds) and w.may_leave
    is_in_c = is_in_c and all(key.kinds <= LONGS for key in keys)
    is_brief = is_in_c and _is_brief(w, target.name)
    target.object = array.object if is_brief else f"{target.prefix}_object"
    w.choose(target, [array, *keys], case, otherwise)


def _cut(
    w: Writer,
    target: Value,
    node: ast.Subscript,
    atoms: list[ast.expr],
    cut: ast.Slice,
    otherwise: Callable[[], None],
) -> None:
    array, keys = w.value(node.value), [w.value(each) for each in atoms]
    ends = [w.value(cut.lower or ast.Constant(0)), w.value(cut.upper or ast.Constant(2**62))]

    def case(kind: Kind, *kinds: Kind) -> Case | None:
        if kind.rank < len(keys_of(node)) or not all(end.is_whole for end in ends):
            return None
        numbers = [key.number(each) for key, each in zip(keys, kinds, strict=True)]
        return arrays.cut(target, array, kind, numbers, *(end.slot("int") for end in ends))

    if all(end.kinds for end in ends):
        w.choose(target, [array, *keys], case, otherwise)


def _is_brief(w: Writer, name: str) -> bool:
    """Say whether a temporary is done with before any variable of the source can change."""
    if not is_temporary(name) or w.steps.assignments[name] > 1:
        return False
    for step in w.steps.following[w.step]:
        if hasattr(step, "body"):
            break
        if name not in w.live.after[step]:
            return True
        if not all(map(is_temporary, assigned(step))):
            break
    return False


def store(w: Writer, place: ast.expr, atom: Any) -> None:
    """Write `place = atom`, for a place that is no variable."""
    source = w.value(atom)

    def otherwise() -> None:
        w.write(f"{on_objects(w, place)} = {on_objects(w, atom)}")

    if isinstance(place, ast.Name):
        w.write(f"namespace[{place.id!a}] = {on_objects(w, atom)}")
    elif isinstance(place, ast.Attribute):
        w.write(f"mx_set({on_objects(w, place.value)}, {place.attr!a}, {on_objects(w, atom)})")
    elif isinstance(place, ast.Tuple):
        _unpack(w, place.elts, source, atom)
    elif isinstance(place, ast.Subscript) and _are_atoms([place.value, *keys_of(place)]):
        array, keys = w.value(place.value), [w.value(each) for each in keys_of(place)]

        def case(own: Kind, kind: Kind, *kinds: Kind) -> Case | None:
            numbers = [key.number(each) for key, each in zip(keys, kinds, strict=True)]
            proven = w.proven.get(w.step, ())
            return arrays.store(array, kind, numbers, source.number(own), proven) if keys else None

        if index := _position(w, place):
            with w.block(f"if PyList_CheckExact({array.object})"):
                w.write(f"(<list>{array.object})[{index}] = {on_objects(w, atom)}")
            with w.block("else"):
                otherwise()
        else:
            w.choose(None, [source, array, *keys], case, otherwise)
    else:
        otherwise()


def _unpack(w: Writer, parts: Sequence[Any], source: Value, atom: Any) -> None:
    targets = [w.value(getattr(each, "value", each)) for each in parts]
    stars = ["*" * isinstance(each, ast.Starred) for each in parts]
    if w.may_leave and not any(stars) and all(kind.rank > 0 for kind in source.kinds):
        w.guard([f"{source.slot('view')}.shape[0] != {len(parts)}"])
        for position, target in enumerate(targets):
            take(w, target, source, literal(position))
        return
    listed = ", ".join(star + each.object for star, each in zip(stars, targets, strict=True))
    w.write(f"[{listed}] = {on_objects(w, atom)}")
    for target in targets:
        w.tagged(target, OBJECT)


def take(w: Writer, target: Value, array: Value, position: str) -> None:
    """Write `target = array[position]`, where that is known to be an array's item."""
    keys = [Number(INT, position)]
    w.choose(target, [array], lambda kind: arrays.load(target, array, kind, keys, [0]), w.leave)


def update(w: Writer, step: ast.AugAssign) -> None:
    """Write `x += y` and the like."""
    target, other = w.value(step.target), w.value(step.value)

    def case(own: Kind, theirs: Kind) -> Case | None:
        left, right = target.number(own), other.number(theirs)
        number = _computed(w, target, step.op, [left, right], True) if left and right else None
        if own.rank == 0:  # An element of `mx.nd` or `mx.np` writes to its array.
            return arrays.store(target, own, [], number, ())
        return assignment(target, number)

    def otherwise() -> None:
        operand = on_objects(w, step.value)
        if target.kinds != {OBJECT}:
            w.write(f"{(kept := w.new('object', 'operand'))} = {operand}")
            w.write(f"{target.object} = {target.boxed()}")
            operand = kept
            if not w.may_leave:  # A handler may read it, if this raises.
                w.tagged(target, OBJECT)
        if isinstance(step.op, ast.Add):
            if target.name in w.steps.parameters:  # Cython only borrows one that is never assigned.
                w.write(f"{target.object} = {target.object}")
            w.write(f"mx_add_to({target.object}, {operand})")
        else:
            w.write(ast.unparse(ast.AugAssign(ast.Name(target.object), step.op, ast.Name(operand))))
        expected = w.expected(target.name) if w.may_leave else []
        w.narrow(target, target.object, expected, lambda: w.leave(target))

    w.choose(target, [target, other], case, otherwise)
