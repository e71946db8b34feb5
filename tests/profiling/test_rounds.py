"""Intervals and stopping, on programs that are only a law for their times."""

from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from mxfront._profiling import _rounds
from mxfront._profiling._ratios import paired_ratio
from mxfront._profiling._rounds import Contrast, Run, Setup, alternate

SLOW, FAST, SAME = Setup("slow"), Setup("fast"), Setup("same")


@pytest.mark.parametrize(("count", "trim"), [(5, 0), (8, 0.13), (13, 0.16)])
def test_the_estimate_is_scipys_trimmed_mean(count, trim):
    slow, fast = np.random.default_rng(count).uniform(1, 2, (2, count))
    expected = np.exp(stats.trim_mean(np.log(slow / fast), trim))
    assert paired_ratio(slow, fast).speedup == pytest.approx(expected)


@pytest.mark.parametrize("drifts", [False, True])
def test_the_interval_is_students_or_welchs_with_a_margin_for_bias(drifts):
    noise = np.random.default_rng(0)
    slow, fast = noise.uniform(1000, 1100, (2, 4)) * ([1, 2, 3, 4] if drifts else 1)
    logs = np.log(slow), np.log(fast)
    test = stats.ttest_rel(*logs) if drifts else stats.ttest_ind(*logs, equal_var=False)
    low, high = np.exp(test.confidence_interval(0.999))
    assert paired_ratio(slow, fast, among=5)[1:] == pytest.approx((low / 1.02, high * 1.02), 1e-5)


@pytest.mark.parametrize("rounds", [2, 5, 8, 13])
def test_a_noisy_machine_rarely_gives_a_false_gain(rounds):
    noise = np.random.default_rng(rounds)
    alarms = 0
    for _ in range(100):
        shape = (7, rounds)
        stalls = np.where(noise.random(shape) < 0.15, 2, 1)
        times = noise.lognormal(0, 0.1, shape) * stalls * noise.uniform(1, 2, rounds)
        alarms += any(paired_ratio(each, times[0], 7).is_measurable for each in times[1:])
    assert alarms <= 2


@pytest.fixture
def program(monkeypatch):
    """Make a two-second program on a clock of its own, which counts its runs."""
    state = SimpleNamespace(now=0.0, runs=Counter())
    monkeypatch.setattr(_rounds, "time", SimpleNamespace(perf_counter=lambda: state.now))

    def make(gain, spread):
        noise = {setup: np.random.default_rng(n) for n, setup in enumerate((SLOW, FAST, SAME))}

        def run(setup):
            seconds = (2 / gain if setup == FAST else 2) * noise[setup].lognormal(0, spread)
            state.now += seconds + 0.3
            state.runs[setup] += 1
            return Run(seconds, "")

        state.run = run
        return state

    return make


@pytest.mark.parametrize("gain", [1.5, 100])
def test_a_clear_gain_takes_three_rounds(program, gain):
    found = alternate(program(gain, 0.01).run, {"m": Contrast(SLOW, FAST)}).gains["m"]
    assert found.rounds == 3
    assert 1 < found.ratio.low < gain < found.ratio.high
    assert found[1:3] == pytest.approx((2, 2 / gain), 0.05)


def test_a_decided_setup_stops_running(program):
    state, told = program(100, 0.1), []
    contrasts = {"gains": Contrast(SLOW, FAST), "idle": Contrast(SLOW, SAME)}
    alternate(state.run, contrasts, expected="", budget=1e3, on_progress=lambda *n: told.append(n))
    assert state.runs == {FAST: 3, SLOW: 13, SAME: 13}
    assert told[-1] == (29, 29)


def test_no_gain_is_given_up_within_the_budget(program):
    state = program(1, 0.08)
    found = alternate(state.run, {"m": Contrast(SLOW, FAST)}, budget=30).gains["m"]
    assert not found.ratio.is_measurable
    assert 24 < state.now < 31


def test_a_number_of_rounds_is_kept_to(program):
    state = program(100, 0.01)
    alternate(state.run, {"m": Contrast(SLOW, FAST)}, rounds=20, budget=0)
    assert state.runs == {SLOW: 20, FAST: 21}


@pytest.mark.parametrize("gain", [1, 1.5])
def test_intervals_hold_despite_the_looks(program, gain):
    run = program(gain, 0.4).run  # So noisy that the margin for bias does not help.
    contrasts = {"m": Contrast(SLOW, FAST)}
    ratios = [alternate(run, contrasts, budget=1e3).gains["m"].ratio for _ in range(1000)]
    assert sum(not low <= gain <= high for _, low, high in ratios) <= 15
