"""The user's program: naming it on a command line, and running it in a child process."""

import argparse
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NoReturn

from mxfront import _alias

Hook = Callable[..., AbstractContextManager[Any]]
"""A module-level function whose context manager surrounds the program, in the child.

It is entered just before the program's first line, and left when the program, its threads and its
exit handlers have finished, however they ended. What it yields, usually a dict that it fills on
the way out, comes back through JSON.
"""

# The working folder must not shadow what the child imports for itself. The last resort for
# finding mxfront is where this process found it.
_BOOTSTRAP = """\
import sys
del sys.path[:not sys.flags.safe_path]
sys.path.append(sys.argv[1])
import mxfront._profiling._child as child
sys.path.pop()
child.main(sys.argv[2])
"""
_FLAGS = {
    _alias.OLD_NUMPY: "restore what NumPy and Python have removed, such as np.int and ragged lists",
    _alias.GPU_AS_CPU: "let arrays live on mx.gpu(i), and compute them on the CPU",
}
_GRACE_SECONDS = 2.0
_SIGNAL_STATUS = 128
_IS_POSIX = os.name == "posix"  # Elsewhere there are no process groups, few signals and no fcntl.
_STOPPING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class TargetError(Exception):
    """The program could not be run or measured. `status` is what the command should exit with."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Target:
    """A script, or with `is_module` a module, its arguments, and the alias's flags for it."""

    name: str
    arguments: tuple[str, ...] = ()
    is_module: bool = False
    flags: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"-m {self.name}" if self.is_module else self.name


@dataclass(frozen=True)
class Outcome:
    """How a run ended: `subprocess`'s return code, and what the hook yielded, if it got so far."""

    target: Target
    returncode: int
    result: Any

    def check(self) -> Any:
        """Return the hook's result, or raise a `TargetError` unless the program succeeded."""
        if (number := -self.returncode) > 0:
            killed = f"killed by signal {number} ({signal.strsignal(number)})"
            how = "interrupted" if number == signal.SIGINT else killed
            raise TargetError(f"{self.target} was {how}", _SIGNAL_STATUS + number)
        if self.returncode:
            raise TargetError(
                f"{self.target} exited with status {self.returncode}", self.returncode
            )
        if self.result is None:
            raise TargetError(f"{self.target} left by os._exit or exec, so it was not measured")
        return self.result


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare `SCRIPT [ARGS]` and `-m MODULE [ARGS]`. All that follows is the program's."""
    for flag, effect in _FLAGS.items():
        parser.add_argument(
            f"--{flag}", dest="flags", action="append_const", const=flag, help=effect
        )
    parser.add_argument(
        "-m", dest="is_module", action="store_true", help="SCRIPT is a module, as in python -m"
    )
    # PARSER is like REMAINDER, but needs one word at least.
    parser.add_argument(
        "program",
        nargs=argparse.PARSER,
        metavar="SCRIPT",
        help="the program and its own arguments; mxfront's options come before it",
    )


def from_options(options: argparse.Namespace) -> Target:
    """Return the program that the command line names, if it is there."""
    words = options.program
    name, *arguments = words[1:] if words[0] == "--" and len(words) > 1 else words
    if not options.is_module and not os.path.exists(name):
        raise TargetError(f"{name}: No such file or directory", 2)
    return Target(name, tuple(arguments), options.is_module, tuple(options.flags or ()))


def run(
    target: Target,
    hook: Hook,
    settings: Mapping[str, Any] | None = None,
    *,
    environment: Mapping[str, str] | None = None,
    stdin: IO[bytes] | int | None = None,
    stdout: IO[bytes] | int | None = None,
    stderr: IO[bytes] | int | None = None,
) -> Outcome:
    """Run `target` as `python` would, within `hook(**settings)`. Call it from the main thread.

    There, `import mxnet` gives mxfront. `environment` adds to this process's. The streams are this
    process's, or else files. If this process is interrupted or terminated meanwhile, the program
    is ended and `TargetError` raised.
    """
    # In a group of its own, the program can be ended together with whatever it has started. But
    # only the foreground group may read the terminal; there, Ctrl-C reaches all of them anyway.
    own_group = _IS_POSIX and (stdin is not None or not os.isatty(0))
    with TemporaryDirectory() as folder, _lifeline() as lifeline, signals_raise(target):
        results = Path(folder, "results.json")
        results.touch()
        order = {
            "target": [target.name, target.arguments, target.is_module],
            "hook": f"{hook.__module__}:{hook.__qualname__}",
            "settings": dict(settings or {}),
            "results": str(results),
            "lifeline": lifeline,
        }
        child = subprocess.Popen(
            [sys.executable, "-c", _BOOTSTRAP, Path(__file__).parents[2], json.dumps(order)],
            env={**os.environ, **_alias.environment(target.flags), **(environment or {})},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            pass_fds=() if lifeline is None else (lifeline,),
            process_group=0 if own_group else None,
        )
        try:
            child.wait()
        finally:
            end_process(child, own_group)
        return Outcome(target, child.returncode, json.loads(results.read_bytes() or "null"))


@contextmanager
def _lifeline() -> Iterator[int | None]:
    """The end of a pipe that closes even if this process is killed outright."""
    if not _IS_POSIX:
        yield None
        return
    theirs, ours = os.pipe()
    with open(theirs, "rb"), open(ours, "wb"):
        yield theirs


@contextmanager
def signals_raise(target: Target) -> Iterator[None]:
    def stop(number: int, _frame: object) -> NoReturn:
        raise TargetError(f"{target} was interrupted", _SIGNAL_STATUS + number)

    with ExitStack() as restoring:
        for number in _STOPPING:
            if signal.getsignal(number) is not signal.SIG_IGN:
                restoring.callback(signal.signal, number, signal.signal(number, stop))
        yield


def end_process(child: subprocess.Popen[bytes], own_group: bool) -> None:
    """Give a running program the chance to tidy up, as after Ctrl-C; then kill what is left."""

    def send(number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            if own_group:
                os.killpg(child.pid, number)
            else:
                child.send_signal(number)

    try:
        if not own_group:  # It may have had the terminal's own Ctrl-C already.
            with suppress(subprocess.TimeoutExpired):
                child.wait(_GRACE_SECONDS)
        if _IS_POSIX and child.poll() is None:
            send(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                child.wait(_GRACE_SECONDS)
    finally:
        send(signal.SIGKILL if _IS_POSIX else signal.SIGTERM)
        child.wait()
