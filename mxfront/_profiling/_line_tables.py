"""From addresses in a module that the user compiled with Cython to lines of its source."""

import os
import re
import subprocess
from bisect import bisect_right
from collections.abc import Collection
from functools import cache
from pathlib import Path

Line = tuple[str, int]

_SOURCES = (".py", ".pyx", ".pxd", ".pxi")
_FRAME = re.compile(r"(.*)\n(.*):(\d+|\?).*\n")
# Cython's C for the user's functions, as opposed to its helpers.
_TRANSLATED = re.compile(r"__pyx_(pf|f|pw|gb|lambda|pymod_exec|fuse)_")
_MARKER = re.compile(r'\s*/\* "(.+)":(\d+)$')


def lines_at(library: str, addresses: Collection[int]) -> dict[int, list[Line]]:
    """Return the lines at each address, more than one where calls were inlined, outermost first.

    The result is empty without binutils' `addr2line`.
    """
    try:
        said = subprocess.run(
            ["addr2line", "--addresses", "--functions", "--inlines", f"--exe={library}"],
            input="".join(f"{address:#x}\n" for address in addresses).encode(),
            capture_output=True,
            check=True,
        ).stdout
    except (OSError, subprocess.CalledProcessError):
        return {}
    lines = {}
    for answer in re.split(r"(?m)^0x", os.fsdecode(said))[1:]:
        address, _, frames = answer.partition("\n")
        found = (
            _source_line(library, function, file, int(line))
            for function, file, line in reversed(_FRAME.findall(frames))
            if line not in ("?", "0")
        )
        lines[int(address, 16)] = list(filter(None, found))
    return lines


def _source_line(library: str, function: str, file: str, line: int) -> Line | None:
    if file.endswith(_SOURCES):
        source = None if function.startswith("__Pyx_") else _found(file, library)
        return (source, line) if source else None
    if not _TRANSLATED.search(function) or not (generated := _found(file, library)):
        return None
    starts, sources = _markers(generated)
    return sources[bisect_right(starts, line) - 1]


@cache
def _markers(generated: str) -> tuple[list[int], list[Line | None]]:
    """The lines of Cython's C at which a comment names a line of the source, and those lines."""
    starts: list[int] = [0]
    sources: list[Line | None] = [None]
    with open(generated, encoding="utf-8", errors="replace") as stream:
        for number, text in enumerate(stream, 1):
            if marker := _MARKER.match(text):
                source = _found(marker[1], generated)
                starts.append(number)
                sources.append((source, int(marker[2])) if source else None)
    return starts, sources


@cache
def _found(file: str, neighbour: str) -> str | None:
    """Find a file that a build names, from a folder above what was built, or beside that."""
    path, built = Path(file), Path(neighbour).absolute()
    places = (*(folder / path for folder in built.parents), built.parent / path.name)
    return next((os.path.normpath(each) for each in places if os.path.isfile(each)), None)
