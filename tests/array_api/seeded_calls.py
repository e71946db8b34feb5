"""Seeded calls that the accelerator's fast paths may take, each done by NumPy as well.

For a long run: python -m tests.array_api.seeded_calls FIRST_SEED COUNT
"""

import math
import random
import re
import sys
import warnings

import numpy as np

from mxfront import array_api as xp

DTYPES = [*"?bBhHiIlLefdFD", *"dddddffllD?"]
SIGNS = ["+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", ">>"]
UFUNCS = sorted({x.__name__ for x in vars(np).values() if type(x) is np.ufunc and not x.signature})
REDUCTIONS = ["sum", "prod", "mean", "max", "min", "any", "all"]
EDGES = [0.0, -0.0, np.inf, -np.inf, np.nan, 1e300, -1e-300, 3e38, 1e-40]
PYTHON_NUMBERS = [
    0,
    1,
    2,
    -1,
    3,
    300,
    -200,
    2**40,
    2**63,
    2**70,
    True,
    0.5,
    2.0,
    -1.5,
    1.5j,
    *EDGES,
]
# On both sides of the sizes at which rows share a tile, tiles are cut, and threads start.
SIZES = [1, 1, 1, 2, 2, 3, 3, 4, 7, 8, 11, 12, 39, 40, 47, 48, 127, 128, 192, 511, 513, 767, 768,
         1025, 8192, 8193, 12287, 12288, 16385, 32769, 70001, 300000]  # fmt: skip


class Case:
    """Draws a line of code, and the lines that make its operands from some stored values."""

    def __init__(self, seed, largest):
        self.random, self.largest = random.Random(seed), largest
        self.pick, self.values, self.lines = self.random.choice, {}, []
        self.rng = np.random.default_rng(seed)
        self.usual, self.has_edges = self.pick(DTYPES), self.chance(0.25)
        self.errors = self.pick(["warn", "warn", "warn", "raise", "ignore"])
        self.kind = self.pick(KINDS)
        self.lines.append(f"result = {self.kind(self, self.shape())}")

    def chance(self, probability):
        return self.random.random() < probability

    def shape(self):
        sizes, most = [], self.pick([30, 600, 20_000, self.largest])
        for _ in range(self.pick([0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 5, 8, 9])):
            sizes.append(self.pick([n for n in SIZES if n * math.prod(sizes) <= most]))
        self.random.shuffle(sizes)
        return (*sizes, 0) if self.chance(0.02) else tuple(sizes)

    def draw(self, shape, dtype):
        """Return halves or whole numbers, whose sums are the same in any order."""
        kind = np.dtype(dtype).kind
        values = self.rng.integers(0 if kind in "bu" else -4, 5, shape) / (2 if kind in "fc" else 1)
        values = np.array(values + 1j * self.rng.integers(-2, 3, shape) if kind == "c" else values)
        with np.errstate(all="ignore"):
            values = values.astype(dtype)
            for _ in range(2 if self.has_edges and values.size and kind != "b" else 0):
                limits = EDGES if kind in "fc" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
                values.flat[self.random.randrange(values.size)] = self.pick(limits)
        return values

    def named(self, source):
        self.lines.append(f"x{len(self.lines)} = {source}")
        return f"x{len(self.lines) - 1}"

    def stored(self, shape, dtype=None):
        dtype = dtype or (self.usual if self.chance(0.7) else self.pick(DTYPES))
        self.values[name := f"v{len(self.values)}"] = self.draw(shape, dtype)
        return name

    def array(self, shape, dtype=None):
        """Return the name of an array of some shape, which lies in memory in any way."""
        order = list(range(len(shape)))
        if self.chance(0.3):
            self.random.shuffle(order)
        steps = [self.pick([1, -1, 2]) if self.chance(0.8 / (2 + len(shape))) else 1 for _ in shape]
        margin = self.chance(0.2) and len(shape) < 4
        name = self.stored([shape[i] * abs(steps[i]) + margin for i in order], dtype)
        key = (
            "".join(f":{'-1' * margin}:, " for _ in order),
            "".join(f"::{steps[i]}, " for i in order),
        )
        back = [order.index(axis) for axis in range(len(shape))]
        source = f"{name}[{key[0]}...][{key[1]}...].transpose({back})"
        return self.named(f"np.broadcast_to({source}, {shape})" if self.chance(0.03) else source)

    def operand(self, shape, dtype=None):
        """Return a number, or an array that broadcasts to a shape."""
        if dtype is None and self.chance(0.15):
            return self.named(f"numbers[{self.random.randrange(len(PYTHON_NUMBERS))}]")
        if self.chance(0.1):
            return self.named(f"{self.stored((), dtype)}[()]")
        if self.chance(0.65):
            return self.array(shape, dtype)
        part = shape[self.random.randint(0, len(shape)) :]
        name = self.array(tuple(self.pick([n, n, 1]) for n in part), dtype)
        return self.named(f"np.broadcast_to({name}, {shape})") if self.chance(0.2) else name

    def target_and_operand(self, shape):
        if not shape or self.chance(0.6):
            return self.array(shape), self.operand(shape)
        whole = self.array((shape[0] + 1, *shape[1:]))
        parts = ["[1:]", "[:-1]", "[:0:-1]", "[1:][..., ::-1]"]
        sources = [*parts, "[0]", "[1:2]", "[1:][..., :1]"]
        return self.named(whole + self.pick(parts)), self.named(whole + self.pick(sources))

    def key(self, shape):
        items = []
        for size in shape[: self.random.randint(0, len(shape) + 1)]:
            start, stop = (self.pick([None, None, 1, -1, size // 2, -size - 2]) for _ in "ab")
            position = self.random.randint(-size, size)
            rows = self.rng.integers(-size, size + 1, self.pick([1, 3, 256, 257])) * 7 // 8
            items += self.pick([[], [], [], [], ["None"], ["..."]])
            items.append(self.pick([
                ":", ":", f"{start}:{stop}", f"{start}:{stop}:{self.pick([-1, 2, -3])}",
                f"{position}", f"{position}", f"np.int32({position})", f"np.array({position})",
                self.pick([f"{rows.tolist()}", f"np.array({rows.tolist()})", "True", "1.0"]),
            ]))  # fmt: skip
        return self.named(f"np.s_[{', '.join(items) or '()'}]")

    def signs(self, shape):
        operands = [self.array(shape), self.operand(shape)]
        self.random.shuffle(operands)
        if self.chance(0.15):
            return f"{self.pick(['-', '+', '~', 'abs'])}({operands[0]})"
        return f" {self.pick([*SIGNS, *'+-*/<>', '==', '!=', '<=', '>='])} ".join(operands)

    def signs_in_place(self, shape):
        target, operand = self.target_and_operand(shape)
        self.lines.append(f"alias = {target}; alias {self.pick([*SIGNS, *'+-*'])}= {operand}")
        return f"alias is {target}"

    def ufuncs(self, shape):
        name = self.pick(UFUNCS)
        target, first = self.target_and_operand(shape)
        operands = [first, self.operand(shape)][: getattr(np, name).nin]
        self.random.shuffle(operands)
        out = self.pick(["", "", "", f"out={target}", target])
        return f"np.{name}({', '.join(operands)}, {out})"

    def choices(self, shape):
        mask = self.operand(shape, "?" if self.chance(0.9) else None)
        return f"np.where({mask}, {self.operand(shape)}, {self.operand(shape)})"

    def reductions(self, shape):
        name, values, rank = self.pick(REDUCTIONS), self.array(shape), len(shape)
        if name == "prod":  # Of units, so that no order overflows.
            values = self.named(f"np.where({values} == 1, {values} * ({values} == 1), True)")
        several = tuple(self.random.sample(range(rank), self.random.randint(0, rank)))
        axis = self.pick([None, several, *(self.random.randint(-rank, rank) for _ in "ab")])
        options = self.pick(["", f"{axis}", f"axis={axis}", f"axis={axis}, keepdims=True"])
        return self.pick([f"{values}.{name}({options})", f"np.{name}({values}, {options})"])

    def products(self, shape):
        rows, inner, columns = (self.pick([1, 2, 3, 8, 19, 21, 70]) for _ in range(3))
        self.has_edges = False
        if len(shape) == 1:
            form = self.pick(["{} @ {}", "np.dot({}, {})"])
            return form.format(self.array(shape), self.array(shape))
        left = self.array(self.pick([(inner,), (rows, inner), (rows, inner), (2, rows, inner)]))
        right = self.array(self.pick([(inner,), (inner, columns), (inner, columns), (columns,)]))
        forms = "{} @ {}; np.dot({}, {}); {}.dot({}); np.matmul({}, {}); np.outer({}, {})"
        return self.pick([*forms.split("; "), "np.subtract.outer({}, {})"]).format(left, right)

    def subscripts(self, shape):
        if self.chance(0.2):
            dtype = self.pick("???lB") if math.prod(shape) < 500 else "?"
            return f"{self.array(shape)}[{self.operand(shape, dtype)}]"
        return f"{self.array(shape)}[{self.key(shape)}]"

    def assignments(self, shape):
        if self.chance(0.5):
            target, value = self.target_and_operand(shape)
            return f"{target}.__setitem__(..., {value})"
        if self.chance(0.3):
            target, mask = self.array(shape), self.array(shape, "?")
            return f"{target}.__setitem__({mask}, {self.operand(())})"
        target, key = self.array(shape), self.key(shape)
        scope = {"np": np}
        exec(self.lines[-1], scope)
        try:
            part = np.empty(shape, bool)[scope[key]].shape
        except IndexError:
            part = ()
        return f"{target}.__setitem__({key}, {self.operand(part if math.prod(part) < 1e6 else ())})"

    def creators(self, shape):
        dtype = self.pick(["", "float", "dtype=bool", "int", f"np.dtype('{self.usual}')",
                           f"dtype=np.dtype('{self.usual}').type", "order='F'"])  # fmt: skip
        name, model = self.pick(["zeros", "ones"]), self.array(shape)
        return self.pick([
            f"np.{name}({shape}, {dtype})", f"np.{name}_like({model}, {dtype})", f"{model}.copy()",
            f"np.copy({model})", f"{model}.astype('{self.pick(DTYPES)}')", f"np.array({model})",
            f"{model}.T", f"{model}.reshape(-1)", f"{model}.ravel()", f"np.asarray({model})",
        ])  # fmt: skip

    def conversions(self, shape):
        def nested(sizes):
            if not sizes or self.chance(0.2):
                return self.operand(sizes if self.chance(0.97) else (2,), self.pick([None, usual]))
            items = [nested(sizes[1:]) for _ in range(sizes[0] + self.chance(0.03))]
            return self.pick(["[{}]", "({},)"]).format(", ".join(items))

        self.usual = usual = self.pick("ddllf")
        source = nested(tuple(min(size, 3) or 1 for size in shape[:3]))
        dtype = self.pick(["", "", "float", "int", f"dtype='{usual}'", "dtype=np.float32"])
        return f"np.{self.pick(['array', 'asarray', 'asanyarray'])}({source}, {dtype})"

    def joins(self, shape):
        rows = [(self.pick([0, 1, 2, 5]), *shape[1:]) for _ in range(self.pick([0, 1, 2, 2, 3]))]
        parts = [self.array(each) if self.chance(0.9) else self.operand(shape) for each in rows]
        return f"np.concatenate([{', '.join(parts)}], {self.pick(['', '', '', 'axis=-1'])})"

    def others(self, shape):
        forms = "{}.real; {}.imag; np.imag({}); {}.argmax(); np.argmin({}); np.linalg.norm({})"
        more = ["np.ravel({})", "{}.astype(float)", "np.astype({}, np.float32)", "{}.flatten()"]
        return self.pick(forms.split("; ") + more).format(self.array(shape))

    def run(self, library):
        """Return the result or the error's class, the warnings, and the stored values after it."""
        stored = {name: library.array(values) for name, values in self.values.items()}
        scope = {"np": library, "numbers": PYTHON_NUMBERS, **stored}
        with warnings.catch_warnings(record=True) as caught, np.errstate(all=self.errors):
            warnings.simplefilter("always")
            try:
                exec("\n".join(self.lines), scope)
            except (ArithmeticError, IndexError, TypeError, ValueError) as error:
                return type(error), set(), {}
        warned = {(each.category, str(each.message).replace("scalar ", "")) for each in caught}
        return scope["result"], warned, stored

    def __str__(self):
        stored = [f"{name}: {x.dtype}{list(x.shape)}" for name, x in self.values.items()]
        return "; ".join([f"errors={self.errors}", *stored, *(x[:200] for x in self.lines)])


KINDS = [
    Case.signs, Case.signs_in_place, Case.ufuncs, Case.ufuncs, Case.choices, Case.reductions,
    Case.reductions, Case.products, Case.subscripts, Case.assignments, Case.creators,
    Case.conversions, Case.joins, Case.others,
]  # fmt: skip


def layout(x):
    steps = [step for step, size in zip(x.strides, x.shape, strict=True) if size > 1 and x.size]
    return x.shape, x.dtype, steps, x.flags.writeable, x.flags.c_contiguous, x.flags.f_contiguous


def assert_close(got, expected):
    got, expected = np.asarray(got), np.asarray(expected)
    if got.tobytes() == expected.tobytes():
        return
    if expected.dtype.kind not in "fc":
        np.testing.assert_array_equal(got, expected)
        return
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(got, expected, rtol=4 * np.finfo(expected.dtype).eps)


def check(seed, largest=400_000):
    """Assert that one seeded call does what it does in NumPy."""
    case = Case(seed, largest)
    source = str(case)
    if (case.has_edges or "numbers" in source) and re.search("//|floor_div|expm1|tanh", source):
        return  # There the array API standard's values are given, which other tests check.
    (got, warned, ours), (expected, expected_warnings, theirs) = case.run(xp), case.run(np)
    try:
        is_ours = type(expected) is np.ndarray and not expected.dtype.hasobject
        assert type(got) is (xp.Array if is_ours else type(expected))
        assert warned == expected_warnings, f"{warned} for {expected_warnings}"
        if isinstance(expected, tuple):
            assert_close(got, expected)
        elif isinstance(expected, np.ndarray | np.generic):
            assert layout(got) == layout(expected), f"{layout(got)} for {layout(expected)}"
            assert_close(got, expected)
        else:
            assert repr(got) == repr(expected)
        for name, values in theirs.items():
            assert_close(ours[name], values)
            if is_ours:
                assert np.may_share_memory(got, ours[name]) == np.may_share_memory(expected, values)
    except AssertionError as error:
        raise AssertionError(
            f"seed {seed}: {case}\n{got!r:.60} {expected!r:.60} {error!r}"
        ) from None


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        try:
            check(seed)
        except AssertionError as error:
            print(*str(error).split(), flush=True)
