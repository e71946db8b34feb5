"""Seeded random loops give exactly the interpreter's results, errors and writes once compiled."""

import os
import random

import numpy as np
import pytest

import mxfront as mx
from tests.compiling.pairs import Pair, outcome

SEEDS = os.environ.get("COMPILING_SEEDS", "0").split(",")
FUNCTIONS = 8
DTYPES = ("uint8", "int8", "int32", "int64", "float32", "float64")
LIBRARIES = {
    "numpy": (lambda x: x, (*DTYPES, "bool", "int16", "uint16", "uint32", "uint64")),
    "nd": (lambda x: mx.nd.array(x, dtype=x.dtype), DTYPES),
    "np": (lambda x: mx.np.array(x, dtype=x.dtype), DTYPES),
    "array_api": (mx.array_api.asarray, DTYPES),
    "asnumpy": (lambda x: mx.np.array(x, dtype=x.dtype).asnumpy(), DTYPES),
    "list": (lambda x: x.tolist(), ("int64", "float64")),
}
SIGNS = ("+", "+", "-", "-", "*", "*", "/", "//", "%")
BITS = ("&", "|", "^")
FUNCTIONS_OF_ONE = ("abs", "int", "float", "bool", "-", "not ", "round", "math.floor", "math.sin")
NUMPYS = ("np.float32", "np.tanh", "np.abs", "np.int64", "np.sqrt", "np.exp", "math.sqrt")
CONSTANTS = ("0", "1", "2", "3", "-3", "7", "100", "SCALE", "n", "i", "i")
EDGES = (0, 1, -1, 127, -128, 255, 2**31 - 1, 2**53 + 1, 2**63 - 1, -(2**63), 2**64 - 1)


class Program:
    """A function of a vector `a`, a matrix `b`, a number `x`, and counts `n` and `m`."""

    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.library = rng.choice([*LIBRARIES, "numpy", "numpy", "numpy"])
        self.dtypes = rng.choices(LIBRARIES[self.library][1], k=2)
        if self.library == "nd" or rng.random() < 0.4:
            self.dtypes[1] = self.dtypes[0]
        self.is_whole = not any("float" in each for each in self.dtypes) and rng.random() < 0.6
        lines = ["s, t, c, out = 0, x, 0, []", f"for i in {rng.choice(LOOPS)}:"]
        lines += [f"    {line}" for _ in range(rng.randint(2, 4)) for line in self.statement()]
        self.body = [*lines, "return s, t, c, i, out"]

    def element(self):
        index = self.random.choice(("i", "i", "i - 1", "-i", "i + 1", "2", "n - i"))
        row = f"b[{index}][1]" if self.library == "list" else f"b[i % 3, {index}]"
        return self.random.choice((f"a[{index}]", f"a[{index}]", row, f"b[1][{index}]"))

    def expression(self, depth=2):
        rng = self.random
        if depth == 0 or rng.random() < 0.15:
            floats = () if self.is_whole else ("0.1", "2.5")
            return rng.choice(
                (self.element(), self.element(), "s", "t", "x", rng.choice(CONSTANTS + floats))
            )
        left, right = self.expression(depth - 1), self.expression(depth - 1)
        signs = [x for x in SIGNS if x != "/"] + [*BITS] if self.is_whole else SIGNS
        forms = [f"({left} {rng.choice(signs)} {right})"] * 8
        forms += [f"{rng.choice(('min', 'max'))}({left}, {right})", f"({left}) ** 2"]
        forms += [f"({left} if {self.test()} else {right})", f"halfway({left}, {right})"]
        if self.is_whole:
            forms += [
                f"({left} {rng.choice(('<<', '>>'))} {rng.choice('135')})",
                f"int({left})",
                f"(~{left})",
            ]
        else:
            calls = FUNCTIONS_OF_ONE + NUMPYS * (self.library == "numpy")
            forms += [f"({rng.choice(calls)}({left}))"] * 3
        return rng.choice(forms)

    def test(self):
        sign = self.random.choice(("<", "<=", "==", "!=", ">"))
        return f"{self.expression(0)} {sign} {self.expression(0)}"

    def block(self, depth):
        lines = [x for _ in range(self.random.randint(1, 2)) for x in self.statement(depth)]
        # At the m-th of these lines, an overflow hands the call to the interpreter.
        lines += ["c += 1 + (c == m) * 2**62 * 4 // 2**64"] * (self.random.random() < 0.7)
        return [f"    {line}" for line in lines]

    def statement(self, depth=2):
        rng = self.random
        if depth and rng.random() < 0.35:
            header = rng.choice(BLOCKS).format(test=self.test(), k=f"k{depth}").split("; ")
            lines = [*header, *self.block(depth - 1)]
            if header == ["try:"]:
                return [*lines, "except (ArithmeticError, IndexError):", "    t = 1"]
            return [*lines, "else:", *self.block(0)] if rng.random() < 0.3 else lines
        target = rng.choice(("s", "s", "t", self.element()))
        return rng.choice(
            (
                [f"{target} = {self.expression()}"],
                [f"{target} = {self.expression()}"],
                [f"{target} {rng.choice('+-*')}= {self.expression(1)}"],
                [f"out.append({self.expression()})"],
                [f"out.append([{self.expression(1)} for i in range(2) if {self.test()}])"],
                [f"t = {rng.choice(('sum', 'max'))}({self.expression(1)} for i in range(i + 1))"],
                [f"s, {target} = {self.expression(1)}, s"],
                [
                    f"if {self.test()} and {self.test()}:",
                    f"    {rng.choice(('break', 'continue', 't = s'))}",
                ],
                [f"if {self.test()}:", f"    {target} = {self.expression()}"],
            )
        )

    def arguments(self, seed, is_wild):
        rng = np.random.default_rng(seed)

        def values(shape, dtype):
            if dtype == "bool":
                return rng.random(shape) < 0.5
            found = (rng.random(shape) * 9 + 1 - 5 * ("u" not in dtype)).astype(dtype)
            if is_wild and rng.random() < 0.5:
                edges = (np.inf, np.nan, -0.0, 1e30, 0) if "float" in dtype else EDGES
                found.flat[rng.integers(6)] = np.array(edges[rng.integers(len(edges))]).astype(
                    dtype
                )
            return found

        a, b = values(12, self.dtypes[0])[::2].copy(), values((6, 6), self.dtypes[1])
        x, n = int(rng.integers(1, 5)), 5
        if is_wild:
            x = (
                x,
                x,
                x,
                -x,
                0,
                2**62,
                2**70,
                0.5,
                np.uint8(200),
                np.float32(0.1),
                True,
                1e39,
                1e-50,
            )[rng.integers(13)]
            n = int(rng.choice((5, 5, 5, 0, 7)))
            a, b = (a[::-1], b.T) if rng.random() < 0.3 else (a, b)
            a = a.astype("float32") if rng.random() < 0.05 else a
            a.flags.writeable = rng.random() < 0.9
        return (
            *map(LIBRARIES[self.library][0], (a, b)),
            x,
            n,
            int(rng.integers(20)) if seed % 2 and seed > 3 else -1,
        )


LOOPS = ("range(n)", "range(1, n)", "range(n - 1, -1, -2)", "reversed(range(n))")
BLOCKS = (
    *("for {k} in range(i):", "for i in range(1, 4):", "for t in (3, -1):", "for t in a[1:4]:"),
    *("for i, t in enumerate(a):", "for s, t in zip(b[2], [1, 2]):", "if {test}:", "try:"),
    "{k} = 0; while ({k} := {k} + 1) < 3:",
)
HEADING = """\
import math
import numpy as np
SCALE = 5
"""


@pytest.mark.parametrize("seed", SEEDS)
def test_random_loops(seed, tmp_path):
    programs = {f"f{i}": Program(f"{seed} {i}") for i in range(FUNCTIONS)}
    source = tmp_path / f"random_loops_{seed}.py"
    definitions = (
        f"def halfway_{name}(p, q):\n    return p if p < q else p - q\n"
        + "\n    ".join((f"def {name}(a, b, x, n, m):", *program.body)).replace(
            "halfway", f"halfway_{name}"
        )
        for name, program in programs.items()
    )
    source.write_text("\n".join((HEADING, *definitions, "")))

    def exercise(module):
        for name, program in programs.items():
            for trial in range(3):
                outcome(module, name, program.arguments(trial, False))

    pair = Pair(source, exercise)
    assert not pair.refused
    for name, program in programs.items():
        for trial in range(80):
            pair.check(name, lambda: program.arguments(trial, trial > 10))  # noqa: B023
