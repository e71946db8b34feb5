"""Profiling a program: running it under the sampler, and interpreting what that recorded."""

from collections.abc import Mapping
from typing import IO

from mxfront.profiling import _target
from mxfront.profiling._attribution import attribute
from mxfront.profiling._findings import Findings
from mxfront.profiling._recording import recording


def profile(
    target: _target.Target,
    *,
    environment: Mapping[str, str] | None = None,
    stdin: IO[bytes] | int | None = None,
    stdout: IO[bytes] | int | None = None,
    stderr: IO[bytes] | int | None = None,
) -> Findings:
    """Run `target` as `_target.run` does, and raise `TargetError` unless it succeeds."""
    outcome = _target.run(
        target, recording, environment=environment, stdin=stdin, stdout=stdout, stderr=stderr
    )
    return Findings(str(target), attribute(outcome.check()))
