"""A module compiled for the types of some calls, beside its twin, and comparing the two."""

import importlib
import sys
import warnings
from contextlib import contextmanager
from types import ModuleType

import numpy as np

import mxfront as mx
from mxfront._compiling import build, types_file, watch
from mxfront._compiling.translation.outline import Outline


@contextmanager
def importable(source):
    sys.path.insert(0, str(source.parent))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(source.parent))
        sys.modules.pop(source.stem, None)


class Pair:
    """`exercise(module)` makes the calls whose types are watched."""

    def __init__(self, source, exercise):
        report = source.with_suffix(".seen")
        report.touch()
        wanted = {str(source): list(Outline(source).functions)}
        with importable(source), watch.watching(wanted, str(report)):
            exercise(importlib.import_module(source.stem))
        types = watch.seen(report)[str(source)]
        types_file.path_of(source).write_text(types_file.text(source, types), "utf-8")
        self.refused = build.build(source)
        with importable(source):
            self.compiled = importlib.import_module(source.stem)
        assert self.compiled.__file__ == str(build.build_of(source))
        self.twin = ModuleType(source.stem)
        exec(compile(source.read_bytes(), source, "exec"), vars(self.twin))

    def check(self, name, make_arguments):
        found, expected = (outcome(x, name, make_arguments()) for x in (self.compiled, self.twin))
        assert found == expected, f"{name}{make_arguments()}:\n{found}\n{expected}"


def outcome(module, name, arguments):
    """The result or the error of a call, and what became of its arguments."""
    with warnings.catch_warnings(action="ignore"):
        try:
            result = described(getattr(module, name)(*arguments))
        except Exception as error:  # noqa: BLE001
            result = type(error)
    return result, described(arguments)


def described(value):
    """A value with all its types, in a form that tells -0.0 from 0.0 and equates NaNs."""
    if isinstance(value, list | tuple):
        return type(value).__name__, [described(each) for each in value]
    if isinstance(value, dict):
        return type(value).__name__, described(list(value.items()))
    if isinstance(value, np.ndarray | np.generic | mx.nd.NDArray):
        plain = np.array(value)
        return type(value), plain.dtype.name, plain.shape, repr(plain.tolist())
    if isinstance(value, int):
        return type(value), hex(value)
    is_users = hasattr(value, "__dict__") and not callable(value)
    return type(value).__name__, described(vars(value)) if is_users else repr(value)


def lines_interpreted(function, *arguments):
    """How many lines of the function's own file the interpreter runs for a call."""
    count = 0

    def trace(frame, event, _):
        nonlocal count
        count += event == "line" and frame.f_code.co_filename == function.__code__.co_filename
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        function(*arguments)
    finally:
        sys.settrace(before)
    return count
