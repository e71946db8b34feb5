"""Seeded random programs, of element loops, slices, views, writes and lists, against NumPy."""

import os
import random
import runpy

import numpy as np
import pytest

from mxfront import array_api, graph
from tests.graph.programs import indented
from tests.graph.test_dialects import after_passes
from tests.graph.test_numpy_programs import assert_same, outcome

SEEDS = range(int(os.environ.get("MXFRONT_SEEDS", "12")))
# By kind, the first two of each having no parts: an index below 4, a number, a row of 5, and a
# matrix of 4 by 5. `a` and `b` are matrices, `v` and `k` rows, and `i`, `j` and `s` numbers.
FORMS = {
    "i": ["i", "j", "2", "-1", "({i} + {i}) % 4", "k[{i}] % 4", "abs({i}) // 2", "len(log) % 4"],
    "s": [
        *("s", "0.5", "{M}[{i}, {i}]", "{V}[{i}]", "{i}", "({s} + {s})", "({s} * 0.5 - {s})"),
        *("({s} / (1 + abs({s})))", "np.tanh({s})", "math.cos({s})", "max({s}, {s})", "log[-1]"),
        *("{v}.mean()", "np.max({m})", "(np.dot({v}, {v}) / 64)", "float({s})", "(k[{i}] ^ 5)"),
        *("({s} if {s} > 0.3 else {s})", "sum(x / 8 for x in {v})", "np.sum({v}[{i} :] / 4)"),
    ],
    "v": [
        *("v", "k", "{m}[{i}]", "{v}[::-1]", "({v} + {v})", "({v} * 0.25 - {s})", "np.sin({v})"),
        *("{m}.mean(axis=0)", "{v}[k % 5]", "np.where({v} > 0.3, {v}, {s})", "np.roll({v}, {i})"),
        *("np.array([{s} for j in range(5)])", "({v} * (k > 1))", "np.sqrt(abs({v}))"),
    ],
    "m": [
        *("a", "b", "({m} - {m})", "({m} * 0.5 + {v})", "{m}[::-1]", "np.tanh({m} ** 2)", "(-{m})"),
        *("np.minimum({m}, {s})", "{m}.T.reshape(4, 5)", "({m} / (2 + np.cos({m})))"),
        *("({m}[:, {i}, None] * 0.1 + {v})", "{m}.astype(np.float32)", "(b @ a.T @ {m} / 1000)"),
    ],
    "M": ["a", "b", "{M}[::-1]", "{M}[:, ::-1]"],  # These two are views, of floats.
    "V": ["v", "a[1]", "{M}[{i}]", "{V}[::-1]"],
}
STATEMENTS = [
    *("s = {s}", "s += {s}", "{M}[{i}, {i}] = {s}", "{M}[{i}, {i}] -= {s}", "{V}[{i}] *= 0.5"),
    *("{V}[:] = {v}", "{V}[1:] += {V}[:-1]", "v = {v} * 1.0", "v = {V}", "v -= {v}", "b = {m} * 1"),
    *("a, b = b, a", "b *= 0.5", "{M}[1:-1, 1:-1] = 0.5 * ({M}[2:, 1:-1] + {M}[1:-1, :-2])"),
    *("{M}[{i}, {i}], {V}[{i}] = {s}, {s}", "k[{i}] = {i} + 1", "k += 1", "a[a > 0.3] = {s}"),
    *("log.append({s})", "log[0] = {s}", "np.add({v}, {v}, out={V})", "{V}.sort()", "j = {i}"),
    *("t = {m} + 1\n{M}[{i}] = {s}\nb = t * 0.5", "t = {V}\nv = v + 1\nt += v", "{M}[...] = {m}"),
    *("t = {V}[{i}]\n{M}[:] = 0.25\ns = t", "np.add.at({V}, k % 5, {s})", "{M}[:, {i}].fill({s})"),
]
HEADERS = [
    *("for i in range(3):", "for j in range({i}, 0, -1):", "for j, s in enumerate({V}[:3]):"),
    *("for v in {M}[:2]:", "if {s} > 0.3:", "if {i} == 1 or not {s} < 0.3:"),
]


class _Parts:
    def __init__(self, choices, depth):
        self._choices, self._depth = choices, depth

    def __getitem__(self, kind):
        form = self._choices.choice(FORMS[kind] if self._depth else FORMS[kind][:2])
        return form.format_map(_Parts(self._choices, self._depth - 1))


def block(choices, count, depth):
    lines = []
    for _ in range(count):
        if depth and choices.random() < 0.3:
            lines.append(choices.choice(HEADERS).format_map(_Parts(choices, 1)))
            lines += indented(block(choices, 3, depth - 1))
        else:
            lines += choices.choice(STATEMENTS).format_map(_Parts(choices, 2)).split("\n")
    return lines


def source_of(seed):
    start, end = "i, j, s, log = 0, 1, 0.75, [1]", "return a, b, v, s, j, log"
    body = [start, *block(random.Random(seed), 8, 2), end]
    return "\n".join(["import math", "def main(a, b, v, k):", *indented(body), ""])


@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs(seed, tmp_path):
    (path := tmp_path / "program.py").write_text(source := source_of(seed), "utf-8")

    def run(module, way):
        draws = np.random.default_rng(seed)
        values = *draws.normal(size=(2, 4, 5)), draws.normal(size=5), draws.integers(0, 9, 5, "i4")
        main = runpy.run_path(str(path), {"np": module})["main"]
        return outcome(way(main), [module.array(each) for each in values])

    expected, tolerance = run(np, lambda python: python), 1e-4 if "float32" in source else 1e-9
    for way in (graph.function, after_passes(seed)):
        assert_same(run(array_api, way), expected, source, tolerance)
