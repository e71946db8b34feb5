"""Seeded random programs, in Python whose meaning depends on the dialect of its arrays.

A program is `main(a, b, k)`: two float matrices of one shape, and an integer one. It finds its
dialect's module as `M`, and an array of that dialect as `W`.
"""

import random

from tests.graph.programs import indented

NAMES = "abc"
# Each gives floats in the shape of {0}. {1} is another such array, and {n} a number.
FORMS = [
    "({0} + {1})",
    "({0} * {1} - {n})",
    "({n} - {0} / ({1} * {1} + 1))",
    "({0} / {n})",
    "(-abs({0}))",
    "({0} ** 2 * 0.25)",
    "({0} % {n})",
    "({0} * ({1} > {n}))",
    "((({0} >= {1}) & ({n} < {0})) * {1})",
    "({0} - {1}.sum())",
    "({0} * {1}.mean(axis=0) + {0}.max(1, keepdims=True))",
    "({0}.T.reshape(2, 3) + {1}.reshape((3, 2)).transpose())",
    "({0}[::-1] * {1}[0, 1])",
    "{0}.clip(-1, 1)",
    "({0}.copy() * {1}.detach())",
    "(M.tanh({0}) * W)",
    "({0} + {1}[[1, 0]])",
    "({0} * {1}.flatten()[1])",
    "({0} + {1}.argmax(axis=0))",
    "({0} * len({1}.sum().shape))",
    "({0} @ {1}.T @ {0} * 0.1)",
    "({0} * k.astype({0}.dtype))",
]
NUMPY_FORMS = [
    "({0} * (k * 0.5))",
    "({0} + k / 2 - k // 2)",
    "({0} - {1}[{1} > {n}].sum())",
    "({0} * (k > {n}).sum() * 0.2)",
    "({0} * (({1} > 0) + True))",
    "({0} * ~({1} > 0))",
    "({0} + (k << 1).mean())",
    "M.where({0} > {1}, {0}, {1} * {n})",
    "({0} * {1}.std() + ({0} > 0).any())",
    "({0} + {1}.astype('float64').cumsum(axis=1))",
    "({0} * M.ones(3, dtype=M.float32))",
]
RESULTS = ["{0}", "{0}", "{0}.sum()", "{0} > 0", "{0}[1]", "{0}[0, 0]", "{0}.min(axis=1)", "k * 2"]
NUMPY_RESULTS = ["{0}[{0} > 0]", "(k * 0.5).sum()", "k / 2", "{0}.argmax()", "{0}.flatten()"]
NUMBERS = ["2", "0.5", "-1.5", "3", "0.1", "i", "0"]
WRITES = [
    ["{x} += {0}"],
    ["{x} *= 0.5"],
    ["{x} -= {0} * 0.5", "{y} = {y} + {x}"],
    ["{y} = {x}", "{y} += 1"],
    ["row = {x}[1]", "row *= {0}[0]"],
    ["flat = {x}.reshape(-1)", "flat += 0.25"],
    ["column = {x}[:, 1]", "column *= 2"],
    ["turned = ({x} * 2).transpose()", "turned += 1", "{y} = {x} * 2 + turned.T"],
    ["turned = {x}.swapaxes(0, 1)", "turned[0] = 3"],
    ["element = {x}[0][1]", "element += 1", "{y} = {y} * element"],
    ["{x}[0] = {0}[1]"],
    ["{x}[:, 1] += 1"],
    ["{y} = {x} * 2 + bump({x}) * {x}"],
    ["bump({x})"],
    ["{y} = bump({x}) if {x}.sum() > 0 else {x} * 1"],
    ["W[0] -= 0.125"],
    ["k += 1"],
    ["t = {x} * 1", "t += {0}", "t *= 0.5", "{y} = t + 0"],
]


class Writer:
    def __init__(self, seed, numpy, writes):
        self.random = random.Random(seed)
        self.forms = FORMS + NUMPY_FORMS * numpy
        self.results = RESULTS + NUMPY_RESULTS * numpy
        self.statements = [["{x} = {0}"]] * 6 + (WRITES if writes else WRITES[-1:])

    def array(self, depth=2):
        if not depth or self.random.random() < 0.2:
            return self.random.choice(NAMES)
        form, number = self.random.choice(self.forms), self.random.choice(NUMBERS)
        return form.format(self.array(depth - 1), self.array(depth - 1), n=number)

    def block(self, depth):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            x, y = self.random.sample(NAMES, 2)
            if depth and self.random.random() < 0.35:
                heads = [
                    f"if {x}.mean() > 0:",
                    "for i in range(2):",
                    "for i in range(int(k[0, 0])):",
                ]
                lines += [self.random.choice(heads), *indented(self.block(depth - 1))]
            else:
                array = self.array()
                lines += [
                    each.format(array, x=x, y=y) for each in self.random.choice(self.statements)
                ]
        return lines


def source_of(seed, numpy, writes, depth=2):
    """Return a module with a `main`. Without `writes`, it changes no array that has two names."""
    writer = Writer(seed, numpy, writes)
    results = [writer.random.choice(writer.results).format(name) for name in NAMES]
    body = ["c = a * b", "i = 1", *writer.block(depth), f"return {', '.join(results)}"]
    bump = ["def bump(x):", "    x += 1", "    return x * 0.5"]
    return "\n".join([*bump, "@function", "def main(a, b, k):", *indented(body), ""])
