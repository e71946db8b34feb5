"""Runs NumPy's own installed tests, with `mxfront.array_api` where they import `numpy`.

    python -m tests.array_api.numpy_suite [--failures] [lib/function_base ...]

It counts the tests that are not marked slow and that NumPy does not skip or expect to fail. Two
rules, which look at a test's source and never at its outcome, set some apart: see `subject_of`.
"""

import argparse
import builtins
import inspect
import os
import re
from collections import Counter
from contextlib import redirect_stdout
from functools import cache
from importlib import import_module
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from mxfront import array_api

ROOT = Path(np.__file__).parent
FILES = {
    "_core": "indexing indexerrors item_selection shape_base numeric function_base einsum "
    "multiarray umath ufunc",
    "lib": "function_base shape_base twodim_base index_tricks arraysetops arraypad nanfunctions "
    "histograms type_check stride_tricks polynomial ufunclike packbits",
    "linalg": "linalg",
    "fft": "pocketfft helper",
}
COUNTED, PRIVATE, NOT_NUMERIC = "numeric and public", "private names", "other dtypes"
PRIVATE_NAME = re.compile(r"\b(?:np|numpy)(?:\.\w+)*\._[a-z]")
OTHER_DTYPE = re.compile(
    r"""\b(?:object_?|str_|bytes_|void|datetime64|timedelta64|StringDType|rec|recarray)\b(?!\))"""
    r"""|(?:dtype=|astype\(|, )(?:object|str|bytes)\b"""
    r"""|["'][<>=|]?(?:O|[SUV]\d*|[mM]8\S*|\w+\d, ?\w+\d.*)["']"""
    r"""|\[\(["']\w*["'], """
)


class PrivateModule:
    """One of NumPy's private modules. What it shares with the public namespace is ours."""

    def __init__(self, theirs):
        self.__theirs = theirs

    def __getattr__(self, name):
        thing = getattr(self.__theirs, name)
        return getattr(array_api, name) if vars(np).get(name, self) is thing else thing


def redirected(plain_import):
    """Return an `__import__` that gives our modules to NumPy's tests, and to nothing else."""

    def __import__(name, globals=None, locals=None, fromlist=(), level=0):
        module = plain_import(name, globals, locals, fromlist, level)
        asker = Path((globals or {}).get("__file__") or "")
        if name.split(".")[0] != "numpy" or not asker.match(f"{ROOT}/*/tests/test_*.py"):
            return module
        if "._" in module.__name__ or ".tests" in module.__name__:
            return PrivateModule(module)
        return import_module(module.__name__.replace("numpy", array_api.__name__, 1))

    return __import__


@cache
def private_names(module):
    """Return the names that a test module imports from NumPy, and that NumPy does not publish."""
    imports = re.findall(
        r"^(?:from numpy\S*\._\S+ import (\([^)]*\)|.*)|import numpy\S*\._\S+ as (\w+))",
        inspect.getsource(module),
        re.MULTILINE,
    )
    names = set(re.findall(r"\w+", str(imports).replace("\\n", " "))) & vars(module).keys()
    return names - {
        *np.__all__,
        *np.testing.__all__,
        *dir(np.exceptions),
        *dir(np.lib.stride_tricks),
    }


@cache
def body_of(function):
    source = inspect.getsource(function)
    return re.sub(r"#.*", "", source[source.index("def ") :])


def subject_of(item):
    """Say whether a test names something private, or else a dtype that is not a number's."""
    body = body_of(item.function)
    if PRIVATE_NAME.search(body) or private_names(item.module) & set(re.findall(r"\w+", body)):
        return PRIVATE
    parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
    named = [each for each in parameters if isinstance(each, str | type | np.dtype)]
    return NOT_NUMERIC if OTHER_DTYPE.search(f"{body} {named}") else COUNTED


class Tally:
    """A pytest plugin that notes each test's file, subject and error."""

    def __init__(self):
        self.outcomes = {}

    def pytest_collection_modifyitems(self, items):
        # Some private helpers take any object for NumPy's C struct, and would crash.
        self.private = sum(subject_of(item) == PRIVATE for item in items)
        items[:] = [item for item in items if subject_of(item) != PRIVATE]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        is_expected_to_fail = hasattr(report, "wasxfail")
        if report.failed or (report.passed and call.when == "call" and not is_expected_to_fail):
            error = call.excinfo and call.excinfo.exconly()
            lines = [x for x in call.excinfo.traceback if x.path == item.path] if error else ()
            where = " ".join(str(lines[-1].statement).split()) if lines else ""
            self.outcomes[item.nodeid] = subject_of(item), error, where
        return report


def run(name):
    """Return the outcomes of one file's tests, by their names."""
    package, topic = name.split("/")
    tally, log = Tally(), StringIO()
    options = f"-c {os.devnull} --rootdir {ROOT} -p no:cacheprovider --tb=line --assert=plain"
    with TemporaryDirectory() as scratch, redirect_stdout(log):
        status = pytest.main(
            [f"{ROOT}/{package}/tests/test_{topic}.py", *options.split(), "-m", "not slow",
             "--basetemp", scratch],
            plugins=[tally],
        )  # fmt: skip
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise SystemExit(log.getvalue())
    return tally


def share(outcomes, subject):
    errors = [error for each, error, _ in outcomes.values() if each == subject]
    return f"{errors.count(None):,} of {len(errors):,}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    every = [f"{package}/{topic}" for package, topics in FILES.items() for topic in topics.split()]
    parser.add_argument("files", nargs="*", default=every)
    parser.add_argument("--failures", action="store_true", help="list each test that fails")
    options = parser.parse_args()
    builtins.__import__ = redirected(builtins.__import__)

    subjects, row, everything = (COUNTED, NOT_NUMERIC), "{:24}{:>20}{:>20}", {}
    print(row.format("Passed", *subjects))
    for name in options.files:
        everything |= (outcomes := run(name).outcomes)
        print(row.format(name, *(share(outcomes, each) for each in subjects)), flush=True)
    print(row.format("all", *(share(everything, each) for each in subjects)))

    seen = Counter()
    for test, (subject, error, where) in everything.items():
        seen[key := test.partition("[")[0]] += bool(error)
        if error and options.failures and seen[key] == 1:
            print(f"{test[-70:]} ({subject[:3]}) {where[:110]} => {' '.join(error.split())[:130]}")


if __name__ == "__main__":
    main()
