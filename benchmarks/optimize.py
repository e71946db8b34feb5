"""What `mxfront optimize` gains on the programs in `benchmarks/programs`, beside Numba.

Each program is optimised in a temporary folder. Its hot function is then timed on fresh inputs in
three processes that take turns: as plain Python, as `optimize` left it, and under Numba's `njit`,
which gets NumPy arrays. Every time is the least of several, and all results must be equal.
"""

import argparse
import importlib
import inspect
import json
import math
import multiprocessing
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np

from benchmarks.report import number, quantity, table

# Each program's hot function, which takes what the program's `inputs()` returns.
ARRAYS = {
    "heat": "diffuse",
    "alignment": "align",
    "checksum": "checksums",
    "boxes": "suppress",
    "nbody": "simulate",
    "sorting": "heapsort",
    "sparse": "dominant",
    "histogram": "histograms",
    "clusters": "assign",
    "life": "evolve",
}
OBJECTS = {"tokens": "census", "routes": "best_depot", "words": "count_words", "cache": "replay"}
HOT = ARRAYS | OBJECTS | {"spectra": "peaks", "polling": "wait_for"}

_PROGRAMS = Path(__file__).with_name("programs")
_ROUNDS = 7
_SLOW = 0.2  # A call of this many seconds is steady enough in fewer rounds.
_SLOW_ROUNDS = 3
_HEADER = (
    *("Program", "Python", "Optimised", "Numba", "Gain", "Time / Numba's"),
    *("Whole program", "`optimize` took", "Outcome"),
)


class Row(NamedTuple):
    """A program's figures. One that was not measured is NaN, as is whatever follows from it."""

    python: float
    optimised: float
    numba: float
    whole_gain: float
    took: float
    outcome: str

    @property
    def ratios(self) -> tuple[float, float, float]:
        return self.python / self.optimised, self.optimised / self.numba, self.whole_gain


def measure(name: str, scratch: Path) -> Row:
    plain, built = scratch / "plain", scratch / "built"
    for folder in plain, built:
        folder.mkdir()
        for file in f"{name}.py", "driver.py":
            shutil.copy(_PROGRAMS / file, folder)
    folders = {"python": plain} | ({"numba": plain} if name in ARRAYS else {})
    out = scratch / "report.json"
    try:
        took, _ = _python(built, "-m", "mxfront", "optimize", "--json", str(out), "driver.py", name)
    except subprocess.CalledProcessError as error:
        print(error.stderr, file=sys.stderr)
        took, whole_gain, outcome = math.nan, math.nan, "**`optimize` failed**"
    else:
        folders["optimised"] = built
        whole_gain, outcome = _whole_gain(name, plain, built), _outcome(json.loads(out.read_text()))
    least = _race(name, folders)
    seconds = (least.get(contender, math.nan) for contender in ("python", "optimised", "numba"))
    return Row(*seconds, whole_gain, took, outcome)


def _python(folder: Path, *args: str) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *args], cwd=folder, capture_output=True, text=True, check=True
    )
    return time.perf_counter() - start, done.stdout


def _whole_gain(name: str, plain: Path, built: Path) -> float:
    runs = [_python(folder, "driver.py", name) for folder in (plain, built) * _SLOW_ROUNDS]
    seconds, outputs = zip(*runs, strict=True)
    if len(set(outputs)) > 1:
        sys.exit(f"{name}: the outputs differ: {set(outputs)}")
    return min(seconds[::2]) / min(seconds[1::2])


def _outcome(report: dict[str, Any]) -> str:
    kept = any(module["kept"] for module in report["modules"].values())
    return "Compiled" if kept else report["verdict"]


def _race(name: str, folders: dict[str, Path]) -> dict[str, float]:
    """The least time of the hot function for each contender, which has a process of its own."""
    least = dict.fromkeys(folders, math.inf)
    results = {}
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        workers = {
            contender: stack.enter_context(
                ProcessPoolExecutor(1, spawn, _load, (name, folder, contender == "numba"))
            )
            for contender, folder in folders.items()
        }
        for turn in range(_ROUNDS):
            for contender, worker in workers.items():
                if turn >= _SLOW_ROUNDS and least[contender] > _SLOW:
                    continue
                call = worker.submit(_call, name, contender == "numba")
                seconds, results[contender] = call.result()
                least[contender] = min(least[contender], seconds)
                if results[contender] != results["python"]:
                    sys.exit(f"{name}: the {contender} result differs from Python's")
    return least


def _load(name: str, folder: Path, jit: bool) -> None:
    sys.path.insert(0, str(folder))
    module = importlib.import_module(name)
    if jit:
        import numba  # Only `make bench-optimize` installs it.

        for key, function in inspect.getmembers(module, inspect.isfunction):
            if function.__module__ == name and key not in ("inputs", "main"):
                setattr(module, key, numba.njit(function))


def _call(name: str, jit: bool) -> tuple[float, object]:
    module = sys.modules[name]
    function, args = getattr(module, HOT[name]), module.inputs()
    if jit:
        args = [np.asarray(arg).copy() if hasattr(arg, "shape") else arg for arg in args]
    start = time.perf_counter()
    result = function(*args)
    return time.perf_counter() - start, _comparable(result)


def _comparable(value: object) -> object:
    if isinstance(value, tuple | list):
        return [_comparable(item) for item in value]
    return np.asarray(value).tolist() if hasattr(value, "shape") else value


def markdown(rows: dict[str, Row]) -> str:
    lines = [
        [name, *map(_time, row[:3]), *map(_ratio, row.ratios), _time(row.took), row.outcome]
        for name, row in rows.items()
    ]
    for title, group in ("arrays", ARRAYS), ("lists, dicts and strings", OBJECTS):
        if ratios := [row.ratios for name, row in rows.items() if name in group]:
            means = [_ratio(geometric_mean(column)) for column in zip(*ratios, strict=True)]
            lines.append([f"**Geometric mean, {title}**", "", "", "", *means, "", ""])
    return table(_HEADER, lines, "--:")


def _time(seconds: float) -> str:
    return "-" if math.isnan(seconds) else quantity(seconds, "s")


def _ratio(value: float) -> str:
    return "-" if math.isnan(value) else f"{number(value)}x"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.optimize", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"from {', '.join(HOT)}")
    names = parser.parse_args().names or list(HOT)
    if unknown := [name for name in names if name not in HOT]:
        parser.error(f"no program is named {', '.join(unknown)}")
    rows = {}
    for name in names:
        print(f"Measuring {name}", file=sys.stderr)
        with tempfile.TemporaryDirectory() as scratch:
            rows[name] = measure(name, Path(scratch))
    print(markdown(rows))
    return int(any(math.isnan(row.took) for row in rows.values()))


if __name__ == "__main__":
    sys.exit(main())
