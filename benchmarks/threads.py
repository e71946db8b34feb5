"""Time kernels on 1, 2, 4, ... threads, up to all that the process may use; print a Markdown table.

A cell is the median time of a call, and in brackets the gain over one thread. The smallest cases
show what it costs to start and end a job, and "after a pause" what it costs to wake the helpers.
The last shows what BLAS's idle threads take: compare it with `OPENBLAS_THREAD_TIMEOUT=28`.
"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import threadpoolctl

import mxfront as mx

SECONDS = 0.15  # For each cell.
PAUSE = 0.002


def cases() -> dict[str, tuple[Callable[[], object], float]]:
    """Return each case's call, and the seconds to rest before it."""

    def normal(*shape: int) -> mx.nd.NDArray:
        return mx.nd.random.normal(shape=shape)

    found = {f"tanh of 2^{n}": (partial(mx.nd.tanh, normal(1 << n)), 0.0) for n in (15, 18, 21, 24)}
    found["tanh of 2^18, after a pause"] = partial(mx.nd.tanh, normal(1 << 18)), PAUSE
    for size in (128, 512, 2048):
        found[f"product of {size}"] = partial(mx.nd.dot, *[normal(size, size)] * 2), 0.0
    for batch in (1, 16):
        inputs = normal(batch, 128, 28, 28), normal(128, 128, 3, 3), normal(128)
        call = partial(mx.nd.Convolution, *inputs, kernel=(3, 3), pad=(1, 1), num_filter=128)
        found[f"convolution, batch of {batch}"] = call, 0.0
    ours, numpys = normal(400, 400), normal(300, 300).asnumpy()
    found["20 products of 400, after one of NumPy's"] = (
        lambda: [numpys @ numpys, *(mx.nd.dot(ours, ours) for _ in range(20))],
        0.0,
    )
    return found


def median_time(call: Callable[[], object], pause: float, threads: int) -> float:
    with threadpoolctl.threadpool_limits(threads, "mxfront"):
        call()
        times, end = [], time.perf_counter() + SECONDS
        while len(times) < 3 or time.perf_counter() < end:
            if pause:
                time.sleep(pause)
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    (pool,) = threadpoolctl.ThreadpoolController().select(user_api="mxfront").info()
    most = pool["num_threads"]
    counts = sorted({most, *(1 << power for power in range(most.bit_length()))})
    print("| Threads |", *(f"{count} |" for count in counts))
    print("| --- |", *("--: |" for _ in counts))
    for name, (call, pause) in cases().items():
        times = [median_time(call, pause, count) for count in counts]
        print(f"| {name} |", *(f"{1e6 * t:,.1f} µs ({times[0] / t:.2f}) |" for t in times))


if __name__ == "__main__":
    main()
