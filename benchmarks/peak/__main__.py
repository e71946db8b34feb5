"""Print, for each instruction set that the machine has, what share of its peak the kernels reach.

The peak is that of a loop of nothing but multiplications and additions in the same instructions, on
as many threads. It is measured again before each layer, and the best counts. A layer's time is its
least, on channel-last data, and includes packing its weights. Its operations are counted as the
definition has them, so Winograd's method, which needs fewer, can exceed 100%.
"""

import argparse
import ctypes
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mxfront
from mxfront._backends.cpu.convolution import compiled
from mxfront._backends.cpu.declaring import native
from mxfront._ops.nn.methods import method_for
from mxfront._ops.nn.windows import Window
from mxfront._ops.registry import Array

NATIVE = Path(mxfront.__file__).parent / "_cy" / "native"
FLAGS = {
    "baseline": [],
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mavx512f", "-mavx512dq", "-mfma"],
}
SECONDS = 0.1  # For each cell.
ROUNDS = 2_000_000


class Layer(NamedTuple):
    """A convolution that is padded to keep its size, but for the stride."""

    batch: int
    sizes: tuple[int, ...]
    channels: int
    filters: int
    side: int
    stride: int = 1
    groups: int = 1

    def __str__(self) -> str:
        words = ["x".join([str(self.side)] * len(self.sizes)), f"{self.channels} to {self.filters}"]
        words += [f"stride {self.stride}"] * (self.stride > 1)
        words += [f"{self.groups} groups"] * (self.groups > 1)
        return f"{', '.join(words)}, on {self.batch} of {'x'.join(map(str, self.sizes))}"


LAYERS = [
    Layer(8, (224, 224), 3, 64, 7, stride=2),
    Layer(4, (128, 128), 32, 32, 3),
    Layer(16, (56, 56), 64, 64, 3),
    Layer(16, (28, 28), 128, 128, 3),
    Layer(16, (7, 7), 512, 512, 3),
    Layer(16, (56, 56), 64, 128, 3, stride=2),
    Layer(16, (28, 28), 32, 64, 5),
    Layer(16, (14, 14), 1024, 256, 1),
    Layer(16, (56, 56), 24, 144, 1),
    Layer(16, (28, 28), 256, 256, 3, groups=8),
    Layer(8, (56, 56), 128, 128, 3, groups=32),
    Layer(16, (28, 28), 192, 192, 3, groups=192),
    Layer(16, (28, 28), 240, 240, 5, groups=240),
    Layer(16, (512,), 128, 128, 3),
    Layer(4, (16, 32, 32), 32, 32, 3),
    Layer(4, (16, 32, 32), 32, 64, 3, stride=2),
]
DENSE = [(1024, 1024, 1024), (2048, 256, 1024), (128, 768, 3072), (64, 784, 128), (1, 2048, 1000)]

Case = tuple[str, str, int, list[Callable[[], object]]]  # A name, a method, operations and calls.


def values(*shape: int) -> Array:
    array: Array = native.empty(shape)
    return np.random.default_rng(shape).standard_normal(dtype=np.float32, out=array)


def convolution(layer: Layer) -> Case:
    batch, sizes, channels, filters, side, stride, groups = layer
    rank = len(sizes)
    window = Window((side,) * rank, (stride,) * rank, (1,) * rank, (side // 2,) * 2 * rank)
    counts = window.counts(sizes)
    data, grad = values(batch, *sizes, channels), values(batch, *counts, filters)
    weight = values(filters, channels // groups, *window.kernel)
    method = method_for(window, batch, counts, channels, filters, groups, packed=False)
    kernel = compiled(method, window, data.shape, grad.shape, groups)
    calls: list[Callable[[], object]] = [
        partial(kernel.convolve, data, weight),
        partial(kernel.gradient, grad, weight, False),
        partial(kernel.gradient, grad, data, True),
    ]
    return str(layer), method, 2 * grad.size * weight[0].size, calls


def dense(rows: int, width: int, units: int) -> Case:
    data, weight, grad = values(rows, width), values(units, width), values(rows, units)
    factors = [(data, weight.T), (grad, weight), (grad.T, data)]
    calls: list[Callable[[], object]] = [partial(native.matmul, *pair) for pair in factors]
    return f"dense, {width} to {units}, on {rows}", "product", 2 * rows * width * units, calls


def cases() -> Iterator[Case]:
    yield from map(convolution, LAYERS)
    yield from (dense(*sizes) for sizes in DENSE)


def least_time(call: Callable[[], object]) -> float:
    least, calls, end = math.inf, 0, time.perf_counter() + SECONDS
    while calls < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        least, calls = min(least, time.perf_counter() - start), calls + 1
    return least


def arithmetic_loop(isa: str) -> Callable[[], float]:
    """Compile arithmetic.c, and return a call of it, which gives its number of operations."""
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, f"{isa}.so")
        command = [*os.environ.get("CC", "cc").split(), "-O2", "-ffp-contract=fast", *FLAGS[isa]]
        command += [f"-I{NATIVE / name}" for name in ("include", "vector")]
        source = Path(__file__).with_name("arithmetic.c")
        subprocess.run([*command, "-shared", "-fPIC", source, "-o", library], check=True)
        loop = ctypes.CDLL(str(library)).multiply_and_add
    loop.restype = ctypes.c_double
    return partial(loop, ctypes.c_long(ROUNDS), ctypes.c_float(0.5), ctypes.byref(ctypes.c_float()))


def report(isa: str, threads: int) -> None:
    native.configure(isa, threads)
    loop, peak, rows = arithmetic_loop(isa), 0.0, []
    with ThreadPoolExecutor(threads) as pool:
        for name, method, operations, calls in cases():
            for _ in range(3):
                start = time.perf_counter()
                done = sum(pool.map(lambda _: loop(), range(threads)))
                peak = max(peak, done / (time.perf_counter() - start))
            rows.append((name, method, [operations / least_time(call) for call in calls]))
    print(f"\n{isa}, threads: {threads}, peak: {peak / 1e9:.0f} GFLOP/s\n")
    print("| Layer | Method | Output | Data's gradient | Weight's gradient |")
    print("| --- | --- | --: | --: | --: |")
    for name, method, rates in rows:
        print(f"| {name} | {method} |", *(f"{rate / peak:.0%} |" for rate in rates))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peak", description=__doc__)
    sets = native.instruction_sets()
    parser.add_argument("--isa", choices=sets, help="measure only this instruction set")
    parser.add_argument("--threads", type=int, default=native.configure()[1])
    options = parser.parse_args()
    for isa in [options.isa] if options.isa else reversed(sets):
        report(isa, options.threads)


if __name__ == "__main__":
    main()
