"""One timed run of a program, in a set-up."""

import os
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO, Any

from mxfront._profiling import _target
from mxfront._profiling._rounds import Run, Setup
from mxfront._profiling._stopwatch import stopwatch
from mxfront._profiling._target import Hook, Outcome, Target, TargetError


class RunFailed(TargetError):
    """The program failed. `details` is what it wrote to its output and then its error stream."""

    def __init__(self, cause: TargetError, setup: Setup, printed: str) -> None:
        super().__init__(f"{cause} (with {setup.name})", cause.status)
        self.setup, self.details = setup, printed


def time_target(target: Target, stdin: bytes, setup: Setup) -> Run:
    """Time a Python program from its first line to its end."""
    result, printed = observe(target, stdin, setup, stopwatch)
    return Run(result["seconds"], printed)


def time_command(command: str, stdin: bytes, setup: Setup) -> Run:
    """Time a command in the shell, from the shell's start to its end."""
    target, environment = Target(command), os.environ | _environment(setup)
    with _streams(stdin) as streams, _target.signals_raise(target):
        start = time.perf_counter()
        shell = subprocess.Popen(command, shell=True, env=environment, process_group=0, **streams)
        try:
            shell.wait()
            seconds = time.perf_counter() - start
        finally:
            _target.end_process(shell, own_group=True)
        _checked(Outcome(target, shell.returncode, seconds), setup, streams)
        return Run(seconds, _text(streams["stdout"]))


def observe(
    target: Target, stdin: bytes, setup: Setup, hook: Hook, **settings: Any
) -> tuple[Any, str]:
    """Run a Python program within `hook`. Return what that yielded, and the standard output."""
    with _streams(stdin) as streams:
        outcome = _target.run(target, hook, settings, environment=_environment(setup), **streams)
        return _checked(outcome, setup, streams), _text(streams["stdout"])


def _environment(setup: Setup) -> dict[str, str]:
    # With one hash seed, every run does the same work and prints its sets in the same order.
    return {"PYTHONHASHSEED": os.environ.get("PYTHONHASHSEED", "0"), **setup.environment}


@contextmanager
def _streams(given: bytes) -> Iterator[dict[str, Any]]:
    with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        stdin.write(given)
        stdin.seek(0)
        yield {"stdin": stdin, "stdout": stdout, "stderr": stderr}


def _checked(outcome: Outcome, setup: Setup, streams: Mapping[str, IO[bytes]]) -> Any:
    try:
        return outcome.check()
    except TargetError as error:
        printed = _text(streams["stdout"]) + _text(streams["stderr"])
        raise RunFailed(error, setup, printed) from None


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="backslashreplace")
