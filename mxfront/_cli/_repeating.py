"""What the commands that run a program many times share: its input, and a display of progress."""

import os
import select
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress

from mxfront._cli._terminal import CommandError, printable
from mxfront._profiling._rounds import OnProgress

_LARGEST_INPUT = 256 << 20
_INPUT_WAIT_SECONDS = 0.5


def standard_input() -> bytes:
    """What was redirected or piped in, for every run to read. An idle pipe counts as empty."""
    if os.isatty(0) or not select.select([0], [], [], _INPUT_WAIT_SECONDS)[0]:
        return b""
    with open(0, "rb", closefd=False) as stream:
        given = stream.read(_LARGEST_INPUT + 1)
    if len(given) > _LARGEST_INPUT:
        raise CommandError(f"the standard input is over {_LARGEST_INPUT >> 20} MiB; use a file")
    return given


@contextmanager
def progress(title: str) -> Iterator[OnProgress]:
    """Show a bar on a terminal. It is drawn only between runs, so as not to compete with them."""
    console = Console(stderr=True)
    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_terminal,
        speed_estimate_period=float("inf"),
    ) as bar:
        task = bar.add_task(escape(printable(title)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
