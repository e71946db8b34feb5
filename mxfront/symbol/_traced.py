"""Keys, `len` and iteration while a block is traced.

To a symbol they mean its outputs, and to an array its rows. A block must give the eager result, so
in its code a symbol with one output is an array.
"""

import operator
import sys
from collections.abc import Sequence
from typing import Any

from mxfront._core.modes import modes
from mxfront._ir.graph import Entry
from mxfront._ops import keys
from mxfront.symbol._calls import F


def is_array(heads: Sequence[Entry], depth: int = 2) -> bool:
    """Say whether the code `depth` calls up takes a symbol with these outputs for an array."""
    if not modes.tracing or len(heads) != 1:
        return False
    operation = heads[0][0].operation
    if operation and operation.num_outputs == 1 and "squeeze_axis" in operation.attrs:
        return False  # A split into one part, in code that is written for any number of them.
    # Our own code knows when it has a symbol.
    return not sys._getframe(depth).f_globals.get("__name__", "").startswith("mxfront.")


def refuse_rows(heads: Sequence[Entry]) -> None:
    """Raise if the caller's caller means an array's rows: a graph does not know their number."""
    if is_array(heads, depth=3):
        raise TypeError(
            "a hybridized block cannot count or iterate over the rows of an array: use F.split, "
            "F.contrib.foreach or a graph.function"
        )


def part(symbol: Any, key: Any) -> Any:
    """Return the symbol of an array's part, for a key of integers and slices."""
    items = key if isinstance(key, tuple) else (key,)
    if not all(isinstance(item, slice) or hasattr(item, "__index__") for item in items):
        raise TypeError(f"a hybridized block takes integers and slices as keys, got {key!r:.80}")
    rows = {axis: operator.index(x) for axis, x in enumerate(items) if not isinstance(x, slice)}
    cuts = [slice(rows[i], rows[i] + 1 or None) if i in rows else x for i, x in enumerate(items)]
    begin, end, step = zip(*keys.encode(cuts), strict=True)
    block = F.slice(symbol, begin=begin, end=end, step=step)
    return F.squeeze(block, axis=tuple(rows)) if rows else block
