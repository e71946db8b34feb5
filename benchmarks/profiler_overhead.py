"""Measure how much the sampler of `mxfront profile` slows each kind of work.

Whole runs differ by more than the overhead. So one process does the same short stretch of work
with the sampler and without, in random order, many times, and each pair gives a ratio.
"""

import argparse
import random
import time
from collections.abc import Callable, Iterator, Sequence
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import bootstrap, trim_mean

import mxfront as mx
from mxfront._profiling._sampling import Sampling

_CONFIDENCE = 0.99
_TRIMMED = 0.2  # Of the pairs, at each end.

Work = Callable[[], object]


def kinds_of_work() -> Iterator[tuple[str, Work]]:
    grid, matrix, ours = np.ones((40, 40)), np.ones((200, 200)), mx.nd.ones((40, 40))
    net, batch = mx.gluon.nn.Sequential(), mx.nd.ones((32, 64))
    net.add(mx.gluon.nn.Dense(64, activation="relu"), mx.gluon.nn.Dense(10))
    net.initialize()
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0})

    def loop() -> int:
        return sum(i * i % 7 for i in range(3000))

    def deep(depth: int = 200) -> int:
        return deep(depth - 1) if depth else loop()

    def step() -> None:
        with mx.autograd.record():
            loss = net(batch)
        loss.backward()
        trainer.step(len(batch))

    yield "A Python loop", loop
    yield "The same, 200 calls deep", deep
    yield "NumPy elements", lambda: [grid[i, i] * 0.5 + grid[0, i] for i in range(40)]
    yield "Small mxfront calls", lambda: [ours[i] * 2 + ours[0] for i in range(40)]
    yield "A Gluon training step", step
    yield "Matrix products", lambda: matrix @ matrix


def overhead(
    sampling: Sampling, work: Work, pairs: int, stretch: float
) -> tuple[float, float, float]:
    """Return the fraction that sampling adds to the time, and the ends of its interval."""

    def seconds(repeats: int, is_sampled: bool) -> float:
        if is_sampled:
            sampling.start(is_main=True)
        for _ in range(repeats // 3):  # A run makes its tree's first pages only once.
            work()
        start = time.perf_counter()
        for _ in range(repeats):
            work()
        elapsed = time.perf_counter() - start
        sampling.stop()
        return elapsed

    repeats = round(stretch * 20 / min(seconds(20, False) for _ in range(3)))
    logs = []
    for _ in range(pairs):
        times = {each: seconds(repeats, each) for each in random.sample([False, True], 2)}
        logs.append(np.log(times[True] / times[False]))

    def middle(values: Sequence[float], axis: int = 0) -> float:
        return trim_mean(values, _TRIMMED, axis)

    low, high = bootstrap([logs], middle, confidence_level=_CONFIDENCE).confidence_interval
    return tuple(np.expm1([middle(logs), low, high]))


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.profiler_overhead", description=__doc__
    )
    parser.add_argument("--pairs", type=int, default=300, help="for each kind of work")
    parser.add_argument("--stretch", type=float, default=0.03, help="in seconds")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        sampling = Sampling(folder, is_main=True)
        sampling.stop()
        print(f"| Work | Overhead of the {sampling.sampler} sampler | {_CONFIDENCE:.0%} interval |")
        print("|---|---|---|")
        for name, work in kinds_of_work():
            middle, low, high = overhead(sampling, work, options.pairs, options.stretch)
            print(f"| {name} | {middle:.1%} | {low:.1%} to {high:.1%} |", flush=True)


if __name__ == "__main__":
    main()
