"""Profiling a program: running it under the sampler, and interpreting what that recorded."""

from tempfile import TemporaryDirectory
from typing import Any

from mxfront._profiling import _target
from mxfront._profiling._attribution import attribute
from mxfront._profiling._findings import Findings
from mxfront._profiling._recording import recording


def profile(target: _target.Target, **surroundings: Any) -> Findings:
    """Run `target` as `record` does, and raise `TargetError` unless it succeeds."""
    return Findings(str(target), attribute(record(target, **surroundings).check()))


def record(target: _target.Target, **surroundings: Any) -> _target.Outcome:
    """Run `target` under the sampler, with the keywords of `_target.run`."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        return _target.run(target, recording, {"within": folder}, **surroundings)
