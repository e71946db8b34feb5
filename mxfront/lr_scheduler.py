"""Learning rates that change with the number of updates, after an optional warm-up."""

import logging
import math
from itertools import pairwise

from mxfront._core.namespaces import export_own


class LRScheduler:
    """A schedule: call it with the number of updates so far, and it returns the rate.

    The first `warmup_steps` updates rise from `warmup_begin_lr` to `base_lr` ("linear"), or stay
    at `warmup_begin_lr` ("constant").
    """

    def __init__(
        self,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        if not isinstance(warmup_steps, int):
            raise AssertionError(f"expected an int for warmup_steps, got {warmup_steps!r}")
        if warmup_steps < 0:
            raise ValueError(f"expected warmup_steps from 0 on, got {warmup_steps}")
        if warmup_begin_lr > base_lr:
            raise ValueError(f"warmup_begin_lr ({warmup_begin_lr}) is above base_lr ({base_lr})")
        if warmup_mode not in ("linear", "constant"):
            raise ValueError(f"expected linear or constant for warmup_mode, got {warmup_mode!r}")
        self.warmup_steps, self.warmup_mode = warmup_steps, warmup_mode
        self.warmup_begin_lr = warmup_begin_lr
        self.warmup_final_lr = self.base_lr = base_lr

    def get_warmup_lr(self, num_update: int) -> float:
        """Return the rate at an update within the warm-up."""
        if num_update >= self.warmup_steps:
            raise AssertionError(f"update {num_update} is past the warm-up of {self.warmup_steps}")
        rise = self.warmup_final_lr - self.warmup_begin_lr if self.warmup_mode == "linear" else 0
        return self.warmup_begin_lr + rise * num_update / self.warmup_steps

    def __call__(self, num_update: int) -> float:
        """Return the rate at an update. Calls are expected in the order of the updates."""
        if num_update < self.warmup_steps:
            return self.get_warmup_lr(num_update)
        self._advance(num_update)
        return self.base_lr

    def _advance(self, num_update: int) -> None:
        """Bring `base_lr` up to date."""
        raise NotImplementedError(f"{type(self).__name__} does not define __call__")


def _check_drops(first_step: int, factor: float) -> None:
    if first_step < 1:
        raise ValueError(f"expected steps from 1 on, got {first_step}")
    if factor > 1:
        raise ValueError(f"expected a factor of at most 1, got {factor}")


def _announce(num_update: int, rate: float) -> None:
    logging.getLogger().info("From update %d on, the learning rate is %.5e", num_update, rate)


class FactorScheduler(LRScheduler):
    """Multiplies the rate by `factor` after every `step` updates, down to `stop_factor_lr`."""

    def __init__(
        self,
        step: int,
        factor: float = 1,
        stop_factor_lr: float = 1e-8,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        _check_drops(step, factor)
        self.step, self.factor, self.stop_factor_lr, self.count = step, factor, stop_factor_lr, 0

    def _advance(self, num_update: int) -> None:
        drops = math.ceil((num_update - self.count) / self.step) - 1
        if drops > 0:
            self.count += drops * self.step
            self.base_lr = max(self.base_lr * self.factor**drops, self.stop_factor_lr)
            _announce(num_update, self.base_lr)


class MultiFactorScheduler(LRScheduler):
    """Multiplies the rate by `factor` after each of the updates that `step` lists."""

    def __init__(
        self,
        step: list[int],
        factor: float = 1,
        base_lr: float = 0.01,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        if not isinstance(step, list | tuple) or not step:
            raise AssertionError(f"expected a list of at least one step, got {step!r}")
        if any(earlier >= later for earlier, later in pairwise(step)):
            raise ValueError(f"expected steps that increase, got {step}")
        _check_drops(step[0], factor)
        self.step, self.factor, self.cur_step_ind, self.count = step, factor, 0, 0

    def _advance(self, num_update: int) -> None:
        for boundary in self.step[self.cur_step_ind :]:
            if num_update <= boundary:
                break
            self.count, self.cur_step_ind = boundary, self.cur_step_ind + 1
            self.base_lr *= self.factor
            _announce(num_update, self.base_lr)


class _Curve(LRScheduler):
    """Falls from `base_lr` after the warm-up to `final_lr` at `max_update`."""

    def __init__(
        self,
        max_update: int,
        base_lr: float = 0.01,
        final_lr: float = 0,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(base_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        if not isinstance(max_update, int):
            raise AssertionError(f"expected an int for max_update, got {max_update!r}")
        if max_update < 1:
            raise ValueError(f"expected max_update from 1 on, got {max_update}")
        self.base_lr_orig, self.final_lr = base_lr, final_lr
        self.max_update, self.max_steps = max_update, max_update - warmup_steps

    def _advance(self, num_update: int) -> None:
        if num_update <= self.max_update:
            done = (num_update - self.warmup_steps) / self.max_steps if self.max_steps else 1
            self.base_lr = self.final_lr + self._height(done) * (self.base_lr_orig - self.final_lr)

    def _height(self, done: float) -> float:
        """Return the curve, which goes from (0, 1) to (1, 0)."""
        raise NotImplementedError


class PolyScheduler(_Curve):
    """Falls to `final_lr` at `max_update`, as the share of updates left to the power `pwr`."""

    def __init__(
        self,
        max_update: int,
        base_lr: float = 0.01,
        pwr: float = 2,
        final_lr: float = 0,
        warmup_steps: int = 0,
        warmup_begin_lr: float = 0,
        warmup_mode: str = "linear",
    ) -> None:
        super().__init__(max_update, base_lr, final_lr, warmup_steps, warmup_begin_lr, warmup_mode)
        self.power = pwr

    def _height(self, done: float) -> float:
        return math.pow(1 - done, self.power)


class CosineScheduler(_Curve):
    """Falls to `final_lr` at `max_update`, along half a period of a cosine."""

    def _height(self, done: float) -> float:
        return (1 + math.cos(math.pi * done)) / 2


export_own(globals())
