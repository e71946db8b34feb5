"""A profile in the format of speedscope, a viewer of flame graphs."""

from typing import Any

import mxfront
from mxfront._profiling._findings import Findings
from mxfront._profiling._places import Place

_SCHEMA = "https://www.speedscope.app/file-format-schema.json"


def document(findings: Findings) -> dict[str, Any]:
    """Return the file's data: one weighted sample for each path of the call tree."""
    frames: dict[Place, int] = {}
    samples, weights = [], []
    pending = [(findings.profile.root, list[int]())]
    while pending:
        call, callers = pending.pop()
        if not call.seconds:
            continue
        stack = [*callers, frames.setdefault(call.place, len(frames))]
        pending += ((callee, stack) for callee in call.callees.values())
        own = call.seconds - sum(callee.seconds for callee in call.callees.values())
        if nanoseconds := round(1e9 * own):
            samples.append(stack)
            weights.append(nanoseconds)
    profile = {
        "type": "sampled",
        "name": findings.program,
        "unit": "nanoseconds",
        "startValue": 0,
        "endValue": sum(weights),
        "samples": samples,
        "weights": weights,
    }
    return {
        "$schema": _SCHEMA,
        "name": findings.program,
        "exporter": f"mxfront@{mxfront.__version__}",
        "shared": {"frames": list(map(_frame, frames))},
        "profiles": [profile],
    }


def _frame(place: Place) -> dict[str, Any]:
    where = {"file": place.file, "line": place.line}
    return {"name": place.name} | {key: value for key, value in where.items() if value}
