"""Runs NumPy's own installed tests, with `mxfront.array_api` where they import `numpy`.

    python -m tests.array_api.numpy_suite [--failures] [lib/function_base ...]

It counts the tests that are not marked slow and that NumPy does not skip or expect to fail. Two
rules, which read a test's source and never its outcome, set some apart: see `subject_of`.
"""

import argparse
import builtins
import inspect
import os
import re
from collections import Counter, namedtuple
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
NUMERIC, PRIVATE, NOT_NUMERIC = "numeric dtypes", "private names", "other dtypes"
PRIVATE_NAME = re.compile(r"\b(?:np|numpy)(?:\.\w+)*\._[a-z]")
OTHER_DTYPE = re.compile(
    r"""\b(?:object_?|str_|bytes_|void|datetime64|timedelta64|StringDType|rec|recarray)\b(?!\))"""
    r"""|(?:dtype=|astype\(|, )(?:object|str|bytes)\b"""
    r"""|["'][<>=|]?(?:O|[SUV]\d*|[mM]8\S*|\w+\d, ?\w+\d.*)["']"""
    r"""|\[\(["']\w*["'], """
)
# The first that matches a failure's name, statement or error is its reason.
REASONS = {
    "reads a signature's or a docstring's C fields": "(?i)signature|docstring",
    "expects the device to be the string 'cpu'": "TestDevice",
    "gives np.ndarray to the view method of one of NumPy's arrays": "array of references",
    "expects a class, a base or a result to be the very same object": r"\.base\b| is (not )?\w",
    "expects a deprecation warning for an old use": "DeprecationWarning|warn_on_write|len.w., 1",
    "expects NumPy's value where the array API standard has another": "floor_divide|finfo|clip_min",
    "expects equality to the last digit": "Max relative difference.*e-1[56]",
    "other": "",
}

Outcome = namedtuple("Outcome", "test subject error")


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
    return NOT_NUMERIC if OTHER_DTYPE.search(f"{body} {named}") else NUMERIC


def described(caught, path):
    """Return a test's failing statement and its error, on one line."""
    statements = [str(entry.statement) for entry in caught.traceback if entry.path == path]
    return " ".join(" ".join([*statements[-1:], caught.exconly()]).split())


class Tally:
    """A pytest plugin that notes each test's subject and error."""

    def __init__(self):
        self.outcomes, self.private = {}, 0

    def pytest_collection_modifyitems(self, items):
        # Some private helpers take any object for NumPy's C struct, and would crash.
        self.private = sum(subject_of(item) == PRIVATE for item in items)
        items[:] = [item for item in items if subject_of(item) != PRIVATE]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        is_expected_to_fail = hasattr(report, "wasxfail")
        if report.failed or (report.passed and call.when == "call" and not is_expected_to_fail):
            error = call.excinfo and described(call.excinfo, item.path)
            self.outcomes[item.nodeid] = Outcome(item.nodeid, subject_of(item), error)
        return report


def run(name):
    """Return the tally of one file's tests."""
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
    errors = [outcome.error for outcome in outcomes if outcome.subject == subject]
    return f"{errors.count(None):,} of {len(errors):,}"


def reason_for(outcome):
    text = f"{outcome.test} {outcome.error}"
    return next(reason for reason, sign in REASONS.items() if re.search(sign, text))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    every = [f"{package}/{topic}" for package, topics in FILES.items() for topic in topics.split()]
    parser.add_argument("files", nargs="*", default=every)
    parser.add_argument("--failures", action="store_true", help="list each test that fails")
    options = parser.parse_args()
    builtins.__import__ = redirected(builtins.__import__)

    row, everything, private = "{:24}{:>20}{:>20}".format, [], 0
    print(row("Passed", NUMERIC, NOT_NUMERIC))
    for name in options.files:
        tally = run(name)
        outcomes = tally.outcomes.values()
        everything, private = [*everything, *outcomes], private + tally.private
        print(row(name, share(outcomes, NUMERIC), share(outcomes, NOT_NUMERIC)), flush=True)
    print(row("all", share(everything, NUMERIC), share(everything, NOT_NUMERIC)))
    print(f"\nNot run, since they use private names: {private:,}\n\nFailed:")

    failures = [outcome for outcome in everything if outcome.error]
    for reason, count in Counter(map(reason_for, failures)).most_common():
        print(f"{count:6}  {reason}")
        for outcome in failures if options.failures else ():
            if reason_for(outcome) == reason:
                print(f"{'':8}{outcome.test}: {outcome.error:.200}")


if __name__ == "__main__":
    main()
