"""What the commands print. Names come from users' files, so all of it is shown as plain text."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_UNLIMITED_WIDTH = 100_000
_NAMES_SHOWN = 5


class CommandError(Exception):
    """A fault in what the user gave, which the command reports in one line."""


def itemised(error: Exception) -> CommandError:
    """Return the error for one whose message has a heading, and then a line for each fault."""
    heading, *faults = str(error).split("\n  ")
    failure = CommandError(heading.removesuffix(":"))
    vars(failure)["details"] = "".join(f"{printable(line)}\n" for line in faults)
    return failure


def printable(text: str) -> str:
    """Escape line breaks, control characters and whatever the output's encoding lacks."""
    text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def shape_text(shape: Sequence[int] | None) -> str:
    """Write a shape as 1x3x?x?, where MXNet's 0 stands for an unknown size."""
    return "x".join(str(size) if size > 0 else "?" for size in shape or ()) or "?"


def listing(names: Iterable[object]) -> str:
    """Name the first few, and count the rest."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - _NAMES_SHOWN} more" if len(texts) > _NAMES_SHOWN else ""
    return ", ".join(texts[:_NAMES_SHOWN]) + rest


def say(text: str = "") -> None:
    """Print one line."""
    _console().print(Text(printable(text)), soft_wrap=True)


def show_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], numeric: Iterable[str] = ()
) -> None:
    """Print a table after a blank line. The columns named in `numeric` align to the right."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    right = set(numeric)
    for title in header:
        table.add_column(title, justify="right" if title in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    say()
    _console().print(table)


def _console() -> Console:
    # In a file or a pipe, a row stays on one line so that it can be searched for.
    return Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
