"""Channel-last images, for operators that have no attribute of MXNet's to ask for them.

Such an operator declares `_last: Last = False`, which passes set and users do not see.
"""

from typing import Any

from mxfront._ops.inference import Claims, Rule, Shapes
from mxfront._ops.registry import Attrs
from mxfront._ops.rules import to_first, to_last
from mxfront._ops.signatures import wanted_by


def set_last(attrs: Attrs, rank: int) -> Attrs | None:
    """The `CHANNELS_LAST` rule of such an operator."""
    return None if attrs["_last"] else {"_last": True}


def channel_axis(last: bool) -> int:
    """Return the axis of the channels."""
    return -1 if last else 1


def in_either_layout(rule: Rule) -> Rule:
    """Make a shape rule for channel-first images, which have three axes or more, obey `_last`."""

    def turned(shapes: Shapes, order: Any) -> Shapes:
        return [s and (tuple(s[i] for i in order(len(s))) if len(s) > 2 else s) for s in shapes]

    def obeying(inputs: Shapes, outputs: Shapes, *, _last: bool, **attrs: Any) -> Claims:
        if not _last:
            return rule(inputs, outputs, **wanted_by(rule, attrs))
        known = turned(inputs, to_first), turned(outputs, to_first)
        given, results = rule(*known, **wanted_by(rule, attrs))
        return turned(given, to_last), turned(results, to_last)

    return obeying
