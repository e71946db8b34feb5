"""The ratio of two programs' times, and how far it can be trusted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.99
NEGLIGIBLE = 1.1  # No more rounds are spent on a difference that is known to be smaller.

# What repeating cannot average out: processes that load different modules lay their memory out
# differently, every time, and that alone moves a run by about this much.
_BIAS_FRACTION = 0.02
_BIAS_SECONDS = 0.001


class Ratio(NamedTuple):
    """A speed-up, with the ends of its confidence interval."""

    speedup: float
    low: float
    high: float

    @property
    def is_measurable(self) -> bool:
        """Whether the interval rules out equal speed."""
        return not self.low <= 1 <= self.high

    @property
    def decides(self) -> bool:
        """Whether the interval shows a difference, or rules out any that matters."""
        return self.is_measurable or 1 / NEGLIGIBLE < self.low <= self.high < NEGLIGIBLE


def paired_ratio(slow: Sequence[float], fast: Sequence[float], among: float = 1) -> Ratio:
    """Estimate `slow / fast` from times taken in two or more pairs.

    This is the trimmed mean of the pairs' log ratios, with Tukey and McLaughlin's interval, so a
    stalled run neither shifts nor widens it much. When `among` ratios are reported together, all
    their intervals hold at once with `CONFIDENCE` (Bonferroni's correction).
    """
    from scipy.special import stdtrit  # Slow to import, and other commands do without it.

    logs = np.sort(np.log(np.divide(slow, fast)))
    count = len(logs)
    cut = max(0, (count - 3) // 5)  # Few pairs have no degrees of freedom to spare.
    kept = logs[cut : count - cut]
    winsorized = np.clip(logs, kept[0], kept[-1])
    errors = [(np.sqrt(count * winsorized.var() / (len(kept) * (len(kept) - 1))), len(kept) - 1)]
    # Pairing cancels a drift in the machine's speed, but halves the degrees of freedom. With few
    # pairs, Welch's interval is often the narrower. Whichever is will do, if they share the risk.
    variances = np.log([slow, fast]).var(axis=1, ddof=1) / count
    if count > 2 and not cut and variances.any():
        freedom = (count - 1) * variances.sum() ** 2 / np.square(variances).sum()
        errors.append((np.sqrt(variances.sum()), freedom))
    tail = (1 - CONFIDENCE) / (2 * among * len(errors))
    noise = min(error * stdtrit(freedom, 1 - tail) for error, freedom in errors)
    bias = np.log1p(_BIAS_FRACTION + _BIAS_SECONDS / np.median(fast))
    margin = min(noise + bias, np.log(1e6))  # Finite, for JSON.
    return Ratio(*np.exp(kept.mean() + np.array([0, -margin, margin])).tolist())
