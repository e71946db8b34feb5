"""Profiling a program: running it under the sampler, and interpreting what that recorded."""

from collections.abc import Mapping
from tempfile import TemporaryDirectory
from typing import IO, Any

from mxfront._profiling import _target
from mxfront._profiling._attribution import attribute
from mxfront._profiling._findings import Findings
from mxfront._profiling._recording import recording


def profile(
    target: _target.Target,
    *,
    environment: Mapping[str, str] | None = None,
    stdin: IO[bytes] | int | None = None,
    stdout: IO[bytes] | int | None = None,
    stderr: IO[bytes] | int | None = None,
) -> Findings:
    """Run `target` as `_target.run` does, and raise `TargetError` unless it succeeds."""
    outcome = record(target, environment=environment, stdin=stdin, stdout=stdout, stderr=stderr)
    return Findings(str(target), attribute(outcome.check()))


def record(target: _target.Target, **surroundings: Any) -> _target.Outcome:
    """Run `target` under the sampler, with the keywords of `_target.run`."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return _target.run(target, recording, {"within": folder}, **surroundings)
