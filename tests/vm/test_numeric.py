"""NumPy code under `graph.function`, against the same code on NumPy's own arrays and numbers."""

import itertools
import math
import signal
import sys
import threading
import warnings
import weakref

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api as xp
from mxfront import graph
from mxfront._core.accel import numeric
from mxfront._vm.numeric.assembly import assembled

compiled_only = pytest.mark.skipif(not numeric.Program, reason="the twin is the rest of the VM")

INTEGERS = [0, 1, -1, 3, -7, 63, 127, 255, 2**31 - 1, 2**53 + 1, 2**63 - 1, -(2**63), 2**64 - 1]
REALS = [0.0, -0.0, 2.0, -2.5, 0.1, 1e-30, 3e38, 1e-200, 1e300, 2.0**53, math.inf, math.nan]
NUMBERS = [
    *(True, False, np.True_, np.False_, *INTEGERS, *REALS, *map(np.float64, REALS)),
    *(np.float32(x) for x in REALS if not 1e39 < x < math.inf),
    *(
        kind(x)
        for kind in (np.int8, np.uint8, np.int32, np.uint32, np.int64, np.uint64)
        for x in INTEGERS[:5] + INTEGERS[-5:]
        if np.iinfo(kind).min <= x <= np.iinfo(kind).max
    ),
    *(kind(x) for kind in (complex, np.complex128) for x in (0, 1.5 - 2j, 0.25j, 1e300 + 1j)),
    *(np.float16(1.5), np.complex64(1j)),
]


def define(path, source, module):
    """Return the `main` of some source, in which `np` is a module."""
    path.write_text(source, "utf-8")
    scope = {"np": module, "math": math}
    exec(compile(source, str(path), "exec"), scope)
    return scope["main"]


def outcome(function, *args):
    """The type and the digits of a result and the warnings on the way, or the class of an error."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*args)
        except (ArithmeticError, TypeError, ValueError, IndexError) as error:
            return type(error)
    return repr(result), {str(each.message) for each in caught}


def is_endless(source, a, b):
    is_python = type(a) is int and type(b) is int
    return is_python and ("**" in source or "<<" in source) and b > 300


SIGNS = ["+", "-", "*", "/", "//", "%", "**", "&", "^", "<<", ">>", "<", "<=", "==", "!=", ">="]


@compiled_only
@pytest.mark.parametrize("source", [*(f"a {sign} b" for sign in SIGNS), "min(a, b)", "max(b, a)"])
def test_two_numbers_of_any_kinds(source, tmp_path):
    # The second turn takes the route that the first has chosen.
    text = f"def main(x, a, b):\n    for _ in range(2):\n        c = {source}\n    return c\n"
    plain = define(tmp_path / "program.py", text, xp)
    ours, x = graph.function(plain), xp.zeros(1)
    pairs = list(itertools.product(NUMBERS, repeat=2))
    for position in np.random.default_rng(len(source) + ord(source[2])).permutation(len(pairs))[
        :2500
    ]:
        a, b = pairs[position]
        if not is_endless(source, a, b):
            assert outcome(ours, x, a, b) == outcome(plain, x, a, b), (a, b)


@pytest.mark.parametrize(
    "source",
    [
        *("-a", "abs(a)", "~a", "not a", "int(a)", "float(a)", "bool(a)", "1 if a else 2"),
        *("math.sqrt(a)", "math.exp(a)", "math.log(a)", "math.floor(a)", "math.ceil(a)"),
        *("np.sqrt(a)", "np.exp(a)", "np.log(a)", "np.maximum(a, 1.0)", "x[a]", "x[a:].size"),
        *("x[:a:2].sum()", "x[::a].tolist()", "len(range(a % 100, 7, -2))"),
    ],
)
def test_one_number_of_any_kind(source, tmp_path):
    plain = define(tmp_path / "program.py", f"def main(x, a):\n    return {source}\n", xp)
    ours, x = graph.function(plain), xp.arange(5.0)
    for a in NUMBERS:
        assert outcome(ours, x, a) == outcome(plain, x, a), a


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "int32", "uint64", "float32", "float64", "complex"]
)
def test_storing_a_number_of_any_kind(dtype, tmp_path):
    text = "def main(x, a):\n    x[1] = a\n    return x[1]\n"
    plain = define(tmp_path / "program.py", text, np)
    ours = graph.function(plain)
    for a in NUMBERS:
        assert outcome(ours, xp.zeros(2, dtype), a) == outcome(plain, np.zeros(2, dtype), a), a


CHAINS = """
return a * b + np.exp(-a) / (1 + b ** 2), a ** 3 - b ** 4
return np.where(a > b, a - b, 0.0).sum(axis=0), (a * b).mean(), np.abs(a - 1).max(axis=1)
a[1:-1] = 0.5 * (a[2:] + a[:-2]) - a[1:-1]
a[:, ::-1] += a * b; b.T[1:] -= 2 * b.T[:-1]
t = a + b; a[0] = 0; return t * 2
t = a * 2; u = t + 1; b *= 3; return u * b
t = a - b; return t * t + t, t.sum()
t = a * 2; t += b; t *= t; return t, a
t = a.astype(np.float32) * 2; t += b; return t
t = a * 2; v = t[1:]; t = t + 1; return v, t
return np.sin(a[:, :1] * 2) * (b[0] + 1), np.outer(a[0], b[:, 1]) + 1
return ((a[:, None, :3] - b[:5, :3]) ** 2).sum(axis=2), (a > 0.5) * (b * 9).astype(int) + 0.5
for _ in range(3): a, b = b * 0.5 + a, a - b
for _ in range(70): a = a * 0.5 + b
np.multiply(a + 1, b, out=b); np.add(b[::-1] * 2, a, b)
return (a + b if a[0, 0] > 0.5 else a - b) * 2, 1 / (a - a), np.log(a - 2) + 1
"""


@pytest.mark.parametrize("shape", [(6, 5), (70, 50), (300, 700)])
@pytest.mark.parametrize("source", CHAINS.strip().splitlines())
def test_chains_read_what_numpy_reads(source, shape, tmp_path):
    lines = source if source.startswith("for") else source.replace("; ", "\n    ")
    text = f"def main(a, b):\n    {lines}\n    return a, b\n"
    found = []
    for module, wrap in ((np, lambda f: f), (xp, graph.function)):
        args = list(map(module.array, np.random.default_rng(0).random((2, *shape))))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            results = wrap(define(tmp_path / "program.py", text, module))(*args)
        results = results if isinstance(results, tuple) else [results]
        found.append(([*results, *args], {str(each.message) for each in caught}))
    (expected, warned), (got, our_warnings) = found
    assert our_warnings == warned
    for ours, theirs in zip(got, expected, strict=True):
        np.testing.assert_allclose(
            np.asarray(ours), theirs, 1e-6 if theirs.dtype == "f" else 1e-12, 1e-14, strict=True
        )


def laplacian(u):
    return u[2:] - 2 * u[1:-1] + u[:-2]


@graph.function
def diffuse(u):
    u[1:-1] += 0.1 * laplacian(u)
    return xp.sqrt(u * u + 1).sum()


@compiled_only
def test_a_stencil_and_a_sum_are_one_pass_each():
    code = assembled(diffuse._ir)[0]
    computing = [
        step for step in code if step.kind.name in ("BINARY", "IN_PLACE", "LIBRARY", "METHOD")
    ]
    assert [step.kind.name for step in computing if not step.defers] == ["IN_PLACE", "METHOD"]


@graph.function
def rotate(x, a, b, c, turns):
    for _ in range(turns):
        a, b, c = b, c, a
        if a > c:
            a, b = b, a + 1
    return a, b, c


@graph.function
def halves(x):
    if len(x) == 1:
        return x[0]
    return halves(x[: len(x) // 2]) + halves(x[len(x) // 2 :])


@graph.function
def count_down(x, n):
    return x if n == 0 else count_down(x, n - 1)


@graph.function
def bottomless(x):
    return bottomless(x)[0] + 1


def test_variables_that_change_places():
    for turns in range(6):
        assert rotate(xp.zeros(1), 5, 2, 3, turns) == rotate.__wrapped__(None, 5, 2, 3, turns)


def test_recursion():
    x = xp.arange(100.0)
    assert halves(x) == 4950
    assert count_down(x, 5000) is x


@compiled_only
def test_runaway_recursion_is_an_error():
    with pytest.raises(RecursionError, match="bottomless"):
        bottomless(xp.zeros(1))


def test_numpys_own_arrays_are_written_to():
    u = np.arange(5.0) ** 2
    assert diffuse(u) == pytest.approx(np.hypot([0, 1.2, 4.2, 9.2, 16], 1).sum())
    np.testing.assert_allclose(u, [0, 1.2, 4.2, 9.2, 16])


def test_a_run_keeps_nothing_even_if_it_fails():
    x = xp.arange(3000.0)
    before, alive = sys.getrefcount(x), weakref.ref(x)
    diffuse(x), halves(x[:50]), rotate(x, 1, 2, 3, 4)
    with pytest.raises(ValueError, match="ambiguous"):
        rotate(x, x, x, x, 1)
    assert sys.getrefcount(x) == before
    del x
    assert alive() is None


@graph.function
def wait_for(flag):
    while flag[0] == 0:
        flag[1] += 1


@compiled_only
def test_a_loop_lets_threads_and_signals_in():
    flag = xp.zeros(2)
    threading.Timer(0.01, flag.__setitem__, (0, 1)).start()
    wait_for(flag)
    threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        wait_for(xp.zeros(2))


@graph.function
def clear(x):
    for i in range(len(x)):
        x[i] = 0.0


def test_a_tape_keeps_the_values_that_a_loop_overwrites():
    x, factors = xp.ones(3), xp.arange(3.0)
    x.attach_grad()
    with mx.autograd.record():
        y = x * factors
    clear(factors)
    y.backward()
    assert (x.grad.tolist(), factors.tolist()) == ([0, 1, 2], [0, 0, 0])
    with pytest.raises(ValueError, match="read-only"):
        clear(xp.broadcast_to(1.0, 2))
