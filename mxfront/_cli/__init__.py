"""The `mxfront` command."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

import mxfront
from mxfront._cli import (
    _check,
    _compare,
    _compile,
    _export,
    _inspect,
    _optimize,
    _predict,
    _profile,
    _quantize,
    _run,
)
from mxfront._cli._terminal import CommandError, printable
from mxfront._core.errors import MXNetError
from mxfront._profiling._target import TargetError

__all__ = ["main"]

# A subcommand is a module with `add_arguments(parser)`, `run(options)` and a docstring for help.
# `run` returns the exit status, or None for 0.
_COMMANDS = {
    "run": _run,
    "check": _check,
    "predict": _predict,
    "inspect": _inspect,
    "export": _export,
    "quantize": _quantize,
    "profile": _profile,
    "compile": _compile,
    "compare": _compare,
    "optimize": _optimize,
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {printable(message)} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with `argv`, or else the process's arguments, and return its exit status."""
    parser = _Parser(prog="mxfront", description="Run and examine MXNet programs and models.")
    parser.add_argument("--version", action="version", version=f"mxfront {mxfront.__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, module in _COMMANDS.items():
        # A shortened flag would stop working as soon as a new one began with the same letters.
        module.add_arguments(
            commands.add_parser(
                name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
            )
        )
    options = parser.parse_args(argv)

    try:
        return _COMMANDS[options.command].run(options) or 0
    except (CommandError, TargetError, MXNetError, OSError, MemoryError) as error:
        sys.stderr.write(getattr(error, "details", ""))
        print(f"mxfront {options.command}: error: {printable(_cause(error))}", file=sys.stderr)
        return error.status if isinstance(error, TargetError) else 1
    except KeyboardInterrupt:
        return 130


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"out of memory. {error}".strip()
    return str(error)
