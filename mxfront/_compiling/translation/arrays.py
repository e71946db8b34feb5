"""Reading and writing arrays' elements in C."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from mxfront._compiling.kinds import BYTES, C_TYPES, INT, Kind
from mxfront._compiling.translation.arithmetic import Number, converted
from mxfront._compiling.translation.values import Value, element
from mxfront._compiling.translation.writer import Case, assignment

Keys = Sequence[Number | None]
# Among the axes whose indices are known to be in range, these stand for other facts.
WRITABLE, ADJACENT = -1, -2  # The second is of the elements along the last axis.


def _positions(
    view: str, kind: Kind, keys: Keys, proven: Collection[int]
) -> tuple[list[str], tuple[str, ...]] | None:
    """Return indices counted from the start, and the risks that they are out of range."""
    positions: list[str] = []
    risks: list[str] = []
    if not 0 < len(keys) <= kind.rank:
        return None
    for axis, key in enumerate(keys):
        if key is None:
            return None
        is_own = key.kind.library == kind.library and len(keys) == kind.rank
        if key.kind.library.startswith("mx.") and not is_own:
            return None
        is_whole = key.kind.is_integer or (key.kind.is_float and key.kind.library == "mx.nd")
        if not is_whole or (index := converted(key, INT, truncates=True)) is None:
            return None
        if axis in proven:
            positions.append(index.code)
        else:
            risks += (*index.risks, f"mx_outside({index.code}, {view}.shape[{axis}])")
            positions.append(f"mx_wrap({index.code}, {view}.shape[{axis}])")
    return positions, tuple(risks)


def _place(view: str, kind: Kind, positions: Sequence[str], proven: Collection[int]) -> str:
    terms = [f"{position} * {view}.steps[{axis}]" for axis, position in enumerate(positions)]
    if ADJACENT in proven:
        terms[-1] = positions[-1]
    return f"(<{C_TYPES[kind.dtype]}*>{view}.data)[{' + '.join(terms) or 0}]"


def load(
    target: Value, array: Value, kind: Kind, keys: Keys, proven: Collection[int]
) -> Case | None:
    """Return `target = array[keys]`."""
    view = array.slot("view")
    if (found := _positions(view, kind, keys, proven)) is None:
        return None
    positions, risks = found
    # With an array among the indices, `mx.nd` and `mx.np` copy too.
    is_view = kind.is_mutable and not any(key and key.kind.is_mutable for key in keys)
    if len(keys) == kind.rank and not is_view:
        return assignment(
            target, element(kind, _place(view, kind, positions, proven))._replace(risks=risks)
        )
    for position in positions:
        view = f"mx_part({view}, {position}, sizeof({C_TYPES[kind.dtype]}))"
    lines = [f"{target.slot('view')} = {view}"]
    lines += [f"{target.object} = {array.object}"] * (target.object != array.object)
    return Case(tuple(lines), replace(kind, rank=kind.rank - len(keys)), risks)


def cut(target: Value, array: Value, kind: Kind, keys: Keys, start: str, stop: str) -> Case | None:
    """Return `target = array[*keys, start:stop]`, where that is always a view."""
    view, size = array.slot("view"), f"sizeof({C_TYPES.get(kind.dtype)})"
    found = _positions(view, kind, keys, ()) if keys else ([], ())
    if found is None or kind.is_mutable or kind == BYTES:
        return None
    for position in found[0]:
        view = f"mx_part({view}, {position}, {size})"
    lines = f"{target.slot('view')} = mx_cut({view}, {start}, {stop}, {size})"
    owner = f"{target.object} = {array.object}"
    return Case((lines, owner), replace(kind, rank=kind.rank - len(keys)), found[1])


def store(
    array: Value, kind: Kind, keys: Keys, number: Number | None, proven: Collection[int]
) -> Case | None:
    """Return `array[keys] = number`. With no keys, the array is one element."""
    view = array.slot("view")
    found = _positions(view, kind, keys, proven) if keys else ([], ())
    if found is None or number is None or len(keys) != kind.rank or kind.library == "bytes":
        return None
    is_foreign = number.kind.library.startswith("mx.") and number.kind.library != kind.library
    if is_foreign or (stored := converted(number, kind.number, truncates=True)) is None:
        return None
    risks = (*stored.risks, *found[1], *[f"not {view}.writable"] * (WRITABLE not in proven))
    line = f"{_place(view, kind, found[0], proven)} = <{C_TYPES[kind.dtype]}>{stored.code}"
    return Case((line,), None, risks)
