"""The rules that give a sample to a part, on call trees made by hand."""

import argparse
import contextlib
import dataclasses
import inspect
import json
from pathlib import Path

import numpy as np
import pytest

import mxfront
from mxfront._ops.registry import find
from mxfront._profiling._attribution import attribute
from mxfront._profiling._findings import Findings
from mxfront._profiling._page import render
from mxfront._profiling._sources import function_at
from mxfront._profiling._speedscope import document
from mxfront._profiling._tree import LIBRARY_LINE

ROOT = Path(mxfront.__file__).parent
SECOND = 10**9


def function(file):
    return str(file), "f", 0


def code(python_function):
    return python_function.__code__.co_filename, "f", python_function.__code__.co_firstlineno


USER, STANDARD = function("/home/job.py"), function(json.__file__)
IMPORT = function("<frozen importlib._bootstrap>")
FRONTEND, RULE = function(ROOT / "symbol/_calls.py"), function(ROOT / "_ops/products.py")
INDEXING, DISPATCH = function(ROOT / "_py/indexing.py"), function(ROOT / "_py/dispatch.py")
DOT, ADD = code(find("dot").kernel), code(find("broadcast_add").kernel)
NUMPY_PYTHON = function(np.__file__)
NUMPY, OTHER = np._core._multiarray_umath.__file__, "/usr/lib/libz.so.1"
C_ARRAY, C_VM, C_DISPATCH = (str(ROOT / f"_cy/{name}.so") for name in ("array", "vm", "dispatch"))
C_KERNELS, TUNED = str(ROOT / "_cy/kernels.so"), function(ROOT / "_backends/cpu/products.py")
ARRAY, TAPE = function(ROOT / "ndarray/_array.py"), function(ROOT / "ndarray/_tape.py")
NUMPY_CORE, PACKAGE = function(np._core.fromnumeric.__file__), function(pytest.__file__)
EXPORTS = function(ROOT / "_core/exports.py")
UNLOCKED, LONG = None, object()


def profile_of(*paths):
    """Each path is its steps, and then its seconds on and off the processor."""
    symbols, nodes = [], []
    for steps, busy, idle in paths:
        parent = 0
        for step in steps:
            if step is not LONG:
                if step is not UNLOCKED:
                    symbols.append(step if isinstance(step, tuple) else (step, "", LIBRARY_LINE))
                nodes.append([parent, 0 if step is UNLOCKED else len(symbols), 0, 0, 0, 0, 0])
                parent = len(nodes)
        nodes[-1][3:] = 1000, busy * SECOND, busy * SECOND * (LONG in steps), idle * SECOND
    facts = {"seconds": 1, "lost": 0, "accelerators": {}, "sampler": "native", "processes": 1}
    return attribute({"symbols": symbols, "nodes": nodes, **facts})


@pytest.mark.parametrize(
    ("steps", "part", "kind", "convertible"),
    [
        ([], "user", "interpreter", False),
        ([LONG], "user", "library", False),
        ([STANDARD, OTHER], "user", "library", False),
        ([OTHER, UNLOCKED], "user", "library", False),
        ([NUMPY], "user", "interpreter", False),
        ([NUMPY_CORE, STANDARD, NUMPY], "user", "interpreter", False),
        ([NUMPY, LONG], "kernels", "kernel", False),
        ([NUMPY, UNLOCKED], "kernels", "kernel", False),
        ([PACKAGE, NUMPY], "user", "library", False),
        ([NUMPY_PYTHON, STANDARD], "kernels", "kernel", False),
        ([NUMPY_PYTHON, USER], "user", "interpreter", False),
        ([FRONTEND, STANDARD], "frontend", "library", True),
        ([FRONTEND, UNLOCKED], "frontend", "library", False),
        ([FRONTEND, NUMPY], "frontend", "library", True),
        ([FRONTEND, NUMPY, UNLOCKED], "kernels", "kernel", False),
        ([FRONTEND, RULE], "frontend", "library", True),
        ([FRONTEND, DOT, RULE], "kernels", "kernel", False),
        ([FRONTEND, ADD], "kernels", "kernel", False),
        ([ARRAY, C_ARRAY, NUMPY], "array", "interpreter", False),
        ([ARRAY, TAPE], "frontend", "library", True),
        ([DISPATCH, DOT, NUMPY], "kernels", "interpreter", False),
        ([DISPATCH, DOT, NUMPY, UNLOCKED], "kernels", "kernel", False),
        ([DISPATCH, ADD, NUMPY], "dispatch", "interpreter", True),
        ([DISPATCH, ADD, NUMPY, UNLOCKED], "kernels", "kernel", False),
        ([INDEXING, NUMPY, UNLOCKED], "indexing", "kernel", False),
        ([INDEXING, C_ARRAY, NUMPY], "indexing", "interpreter", True),
        ([function(ROOT / "_py/numeric.py"), EXPORTS], "numeric", "library", True),
        ([ARRAY, EXPORTS], "frontend", "interpreter", True),
        ([C_ARRAY], "array", "interpreter", False),
        ([C_VM, C_DISPATCH, C_ARRAY], "dispatch", "library", False),
        ([C_VM, C_KERNELS], "kernels", "kernel", False),
        ([DISPATCH, TUNED, C_KERNELS, UNLOCKED], "kernels", "kernel", False),
        ([C_DISPATCH, TUNED], "frontend", "interpreter", True),
        ([IMPORT, USER], "user", "interpreter", False),
    ],
)
def test_whose_time_it_is(steps, part, kind, convertible):
    profile = profile_of(([USER, *steps], 1, 0))
    assert profile.parts[part] == profile.root.seconds == pytest.approx(1)
    assert [spot.kind for spot in profile.spots] == [kind]
    assert bool(profile.convertible) == convertible


def test_imports_are_in_no_share():
    profile = profile_of(([USER, IMPORT, FRONTEND], 3, 0), ([USER], 1, 0))
    assert profile.import_seconds == pytest.approx(3)
    assert Findings("job", profile).shares["user"] == 1


def test_a_function_is_split_and_only_its_interpreter_time_bounds_compiling():
    paths = ([USER], 2, 0), ([USER, NUMPY, UNLOCKED], 3, 1), ([USER, UNLOCKED], 0, 2)
    report = Findings("job", profile_of(*paths, ([FRONTEND], 2, 0))).as_json()
    users, ours = report["candidates"]
    assert (users["file"], ours["file"]) == ("/home/job.py", "mxfront/symbol/_calls.py")
    assert (users["share"], users["bound"], users["compile_bound"]) == pytest.approx((0.8, 5, 1.25))
    assert users["split"] == pytest.approx(
        {"interpreter": 0.2, "compiled": 0, "library": 0, "kernel": 0.4, "waiting": 0.2}
    )
    assert report["waiting_seconds"] == pytest.approx(2)


def test_an_empty_run_has_a_report():
    findings = Findings("job", profile_of())
    assert findings.verdict().startswith("Nothing is worth converting")
    assert "too short" in findings.summary()[-1]
    assert "Flame graph" in render(findings)


def test_speedscopes_file_has_each_paths_own_time():
    paths = ([USER], 1, 0), ([USER, STANDARD], 2, 0), ([USER, UNLOCKED], 0, 3)
    data = document(Findings("job", profile_of(*paths)))
    frames, (profile,) = data["shared"]["frames"], data["profiles"]
    stacks = [
        tuple(frames[i].get("file", frames[i]["name"]) for i in x) for x in profile["samples"]
    ]
    assert dict(zip(stacks, profile["weights"], strict=True)) == {
        ("all", USER[0]): SECOND,
        ("all", USER[0], STANDARD[0]): 2 * SECOND,
        ("all", USER[0], "waiting"): 3 * SECOND,
    }
    assert data["$schema"] == "https://www.speedscope.app/file-format-schema.json"
    assert (profile["type"], profile["unit"]) == ("sampled", "nanoseconds")
    assert (profile["name"], profile["startValue"], profile["endValue"]) == ("job", 0, 6 * SECOND)


def test_lines_have_the_functions_that_python_gives_them():
    """The standard library's sources serve as programs."""
    for module in (argparse, dataclasses, contextlib):
        pending = [compile(Path(module.__file__).read_bytes(), module.__file__, "exec")]
        while pending:
            code = pending.pop()
            pending += filter(inspect.iscode, code.co_consts)
            if code.co_flags & inspect.CO_OPTIMIZED and not code.co_name.startswith("<"):
                expected = code.co_qualname, code.co_firstlineno
                assert function_at(module.__file__, code.co_firstlineno) == expected


def test_lines_of_cython_have_their_functions(tmp_path):
    source = [
        ("cdef extern from 'math.h':", "<module>"),
        ("    double sin(double)", "<module>"),
        ("cdef double table = sin(1)", "<module>"),
        ("cdef inline (int, int) pair(double[:, ::1] a,", "pair"),
        ("        int n=1) noexcept nogil:", "pair"),
        ("    cdef int i", "pair"),
        ("cdef class Grid:", "<module>"),
        ("    @cython.boundscheck(False)", "Grid.step"),
        ("    cpdef double[:] step(self) except *:", "Grid.step"),
        ("        return <double[:n]> &self.x[0]", "Grid.step"),
    ]
    file = tmp_path / "grid.pyx"
    file.write_text("".join(f"{text}\r\n" for text, _ in source), "utf-8-sig", newline="")
    names = [function_at(str(file), line + 1).name for line in range(len(source))]
    assert names == [name for _, name in source]


@pytest.mark.parametrize(
    ("seconds", "verdict"),
    [
        ((5, 0, 0), "Nothing is worth converting: 95% of the time is spent waiting"),
        ((0, 0, 75), "Compiling f (/home/job.py:0) could gain 4.00x at most"),
        ((6, 6, 0), "No single function is worth converting"),
        ((50, 25, 0), "Converting f could gain 2.00x at most"),
    ],
)
def test_the_verdict(seconds, verdict):
    first, second, users = seconds
    paths = ([FRONTEND], first, 0), ([RULE], second, 0), ([USER], users, 0)
    paths += (([USER, UNLOCKED], 0, 100 - sum(seconds)),)
    assert Findings("job", profile_of(*paths)).verdict().startswith(verdict)
