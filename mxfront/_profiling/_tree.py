"""The call tree that a sampler writes, in a mapped file so that it outlives a killed process.

Nodes and symbols refer to each other by their offsets in the file. The root is at 0, and holds the
time that found no room. A node's position is a line, or an address within a library. One with no
symbol ends a path on which the GIL was released. A symbol is a function's file, a NUL and its name,
or else a library's path, a byte to a character. `native/tree.h` has the same layouts.
"""

import mmap
import os
import struct
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

NODE = struct.Struct("4I4q")  # Symbol, position, first child, next sibling; `Node`'s last four.
SYMBOL = struct.Struct("Ii")  # The number of characters that follow, and the first line.
WORK = struct.Struct("2q")  # How long some worker has been at work, and until when.
ENCODING = ("utf-32-le" if sys.byteorder == "little" else "utf-32-be", "surrogatepass")
LIBRARY_LINE = -1


class Node(NamedTuple):
    """A step of a path, with the nanoseconds of the paths that end there."""

    parent: int  # Nodes and symbols are numbered from 1, parents first.
    symbol: int
    position: int
    samples: int
    busy: int
    prolonged: int  # Of `busy`, in long native calls that hold the GIL.
    idle: int


def mapped(file: str, size: int) -> mmap.mmap:
    """Map a file for writing. A new one is all zeros, and takes no room until it is written."""
    with open(file, "a+b") as stream:
        if stream.tell() < size:
            stream.truncate(size)
        return mmap.mmap(stream.fileno(), size)


def read(files: Iterable[str]) -> dict[str, Any]:
    """Read the trees of some processes as one: its `symbols`, `nodes` and `lost` nanoseconds."""
    symbols: dict[tuple[str, str, int], int] = {}  # By file, name and first line.
    nodes: list[Node] = []
    lost = 0
    for file in filter(os.path.getsize, files):
        with mapped(file, os.path.getsize(file)) as data:
            _, _, first, _, _, busy, _, idle = NODE.unpack_from(data)
            lost += busy + idle
            numbers, pending = {0: 0}, [(0, first)]
            while pending:
                parent, offset = pending.pop()
                if not offset:
                    continue
                symbol, position, child, sibling, *counts = NODE.unpack_from(data, offset)
                if symbol not in numbers:
                    numbers[symbol] = symbols.setdefault(_symbol(data, symbol), len(symbols) + 1)
                nodes.append(Node(parent, numbers[symbol], position, *counts))
                pending += (parent, sibling), (len(nodes), child)
    return {"symbols": list(symbols), "nodes": nodes, "lost": lost}


def _symbol(data: mmap.mmap, offset: int) -> tuple[str, str, int]:
    length, line = SYMBOL.unpack_from(data, offset)
    start = offset + SYMBOL.size
    file, _, name = data[start : start + 4 * length].decode(*ENCODING).partition("\0")
    return os.fsdecode(file.encode("latin-1")) if line == LIBRARY_LINE else file, name, line
