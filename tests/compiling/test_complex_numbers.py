"""Compiled complex arithmetic is the interpreter's, to the sign of each zero."""

import itertools
from math import inf, nan

import numpy as np
import pytest

from tests.compiling.pairs import Pair, lines_interpreted, outcome

EXPRESSIONS = (
    *("a + b", "a - b", "a * b", "a / b", "-a, a ** 2, b ** 3", "abs(a)", "a.real - b.imag"),
    *("complex(a, b)", "a * 2.5j + 1", "a if b else 0", "a == b", "max(a, b)", "float(a)"),
)
PICTURE = """
def picture(points, out, turns):
    for i in range(len(points)):
        z, c = 0j, points[i]
        for _ in range(turns):
            z = z**2 + c
            if abs(z) > 2:
                break
        out[i] = z if z.imag > 0 else complex(z.real).real
"""
PARTS = (0.0, -0.0, 0.1, -2.7, 1e200, -inf, nan)
PAIRS = [complex(*parts) for parts in itertools.product(PARTS, repeat=2)]
VALUES = {
    complex: PAIRS,
    np.complex128: PAIRS,
    float: PARTS,
    np.float64: PARTS,
    int: (0, -3, 2**53 + 1),
    np.float32: PARTS[:3],
}
POINTS = np.random.default_rng(0).normal(size=(50, 2)) @ [1, 1j]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    source = tmp_path_factory.mktemp("complex") / "complex_samples.py"
    functions = (f"def f{i}(a, b):\n    return {each}\n" for i, each in enumerate(EXPRESSIONS))
    source.write_text("".join((*functions, PICTURE)))

    def exercise(module):
        for i, first, second in itertools.product(range(len(EXPRESSIONS)), VALUES, VALUES):
            outcome(module, f"f{i}", (first(2), second(3)))
        module.picture(POINTS, POINTS * 0, 20)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CFLAGS", "-O1")
        return Pair(source, exercise)


@pytest.mark.parametrize("number", range(len(EXPRESSIONS)), ids=EXPRESSIONS)
def test_every_pair_of_operands(pair, number):
    operands = [kind(value) for kind, values in VALUES.items() for value in values]
    for given in itertools.product(operands, repeat=2):
        pair.check(f"f{number}", lambda: given)  # noqa: B023


@pytest.mark.parametrize("dtype", ["complex128", "complex64", "float64"])
def test_arrays_of_them(pair, dtype):
    pair.check("picture", lambda: (POINTS[::-2], np.zeros(25, dtype), 20))


def test_they_stay_out_of_the_interpreter(pair):
    assert lines_interpreted(pair.compiled.picture, POINTS, POINTS * 0, 20) == 1
