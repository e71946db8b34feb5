"""Elementwise operators as formulas in a few primitives, from which fused programs are made.

An entry of `FORMULA` takes `F` and a `Term` for each input, and names the attributes that it needs
as keyword-only parameters. It returns a term, or None if this case has no formula. `F` has the
`PRIMITIVES` as methods, and the result's `shape`. Formulas serve float32 and float64.

A program is a tuple of steps. Each gives a value, and the last gives the result:

| Step | Value |
|---|---|
| `("input", i, trailing)` | input i, with so many axes of size 1 appended, and then broadcast |
| `("number", text)` | a constant; as text, NaN equals itself and -0.0 differs from 0.0 |
| `(primitive, *steps)` | the primitive of the values of earlier steps |
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, partialmethod
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from mxfront._ops.operation import Operation
from mxfront._ops.registry import Array, Function, Table
from mxfront._ops.signatures import wanted_by

Step: TypeAlias = tuple[Any, ...]
Program: TypeAlias = tuple[Step, ...]

FORMULA: Table[Callable[..., "Term | None"]] = Table()


def special_function(name: str, x: Array) -> Any:
    """Apply a function of `scipy.special`, which is imported only then."""
    from scipy import special

    return getattr(special, name)(x)


def _comparison(compare: Function) -> Function:
    return lambda a, b: compare(a, b).astype(np.result_type(a, b))


def _compound(name: str, *operands: Array) -> Any:
    return COMPOUND[name](NUMPY, *operands)


def _round(x: Array) -> Any:
    whole = np.trunc(x)
    return whole + np.copysign(np.abs(x - whole) >= 0.5, x, dtype=x.dtype)


def _rint(x: Array) -> Array:
    below, above = np.floor(x), np.ceil(x)
    return np.where(x - below <= above - x, below, above)


_NUMPY_HAS = """negative abs add subtract multiply divide maximum minimum sqrt cbrt power hypot
    remainder exp expm1 log log1p log2 log10 floor ceil trunc sin cos tan arcsin arccos arctan sinh
    cosh tanh arcsinh arccosh arctanh"""
_SCIPY_HAS = "erf erfinv gamma gammaln digamma"
_COMPARISONS = "equal not_equal greater greater_equal"

# The primitives that are formulas in the others, and are there only because they are quicker.
COMPOUND: dict[str, Function] = {
    "sigmoid": lambda F, x: 1 / (1 + F.exp(-x)),
    "softrelu": lambda F, x: F.maximum(x, 0) + F.log1p(F.exp(-F.abs(x))),
    "leak": lambda F, x, passed, slope: F.where(F.greater(x, 0), passed, passed * slope),
    "elu": lambda F, x, alpha: F.maximum(x, 0) + F.expm1(F.minimum(x, 0)) * alpha,
    "gelu": lambda F, x: x * F.normal_cdf(x),
    "gelu_slope": lambda F, x: F.normal_cdf(x) + x * F.exp(x * x * -0.5) / math.sqrt(math.tau),
}
# What each primitive means. `mx_elementwise.h` has the same list.
PRIMITIVES: dict[str, Function] = {
    **{name: getattr(np, name) for name in _NUMPY_HAS.split()},
    **{name: partial(special_function, name) for name in _SCIPY_HAS.split()},
    **{name: _comparison(getattr(np, name)) for name in _COMPARISONS.split()},
    **{name: partial(_compound, name) for name in COMPOUND},
    "copy": np.array,
    "where": np.where,
    "step": lambda x: np.sign(np.maximum(x, 0)),
    "round": _round,  # Halves go away from zero.
    "rint": _rint,  # Halves go down.
    "normal_cdf": partial(special_function, "ndtr"),
}
NUMPY = SimpleNamespace(**PRIMITIVES)  # As `F`, it makes a formula a kernel.


def is_leaf(step: Step) -> bool:
    """Say whether a step reads no other."""
    return step[0] in ("input", "number")


class Term:
    """The value of one step of a program that is being written."""

    def __init__(self, writer: "Writer", index: int, rank: int) -> None:
        self.writer, self.index, self.rank = writer, index, rank

    def from_axis(self, axis: int) -> "Term":
        """Return an input that broadcasts with its first axis at `axis` of the result."""
        rank = len(self.writer.shape)
        if self.rank == rank:
            return self
        _, position, _ = self.writer.steps[self.index]
        return self.writer.write(("input", position, rank - axis % rank - self.rank), rank)

    def _with(self, primitive: str, other: "Term | float") -> "Term":
        return self.writer.apply(primitive, self, other)

    def _after(self, primitive: str, other: "Term | float") -> "Term":
        return self.writer.apply(primitive, other, self)

    def __neg__(self) -> "Term":
        return self.writer.apply("negative", self)

    __add__ = __radd__ = partialmethod(_with, "add")
    __mul__ = __rmul__ = partialmethod(_with, "multiply")
    __sub__, __rsub__ = partialmethod(_with, "subtract"), partialmethod(_after, "subtract")
    __truediv__, __rtruediv__ = partialmethod(_with, "divide"), partialmethod(_after, "divide")


class Writer:
    """The `F` of formulas. It writes the program for a result of one shape."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape = shape
        self.steps: list[Step] = []
        self._indices: dict[Step, int] = {}

    def __getattr__(self, primitive: str) -> Callable[..., Term]:
        if primitive not in PRIMITIVES:
            raise AttributeError(primitive)
        return partial(self.apply, primitive)

    def write(self, step: Step, rank: int) -> Term:
        """Add a step, unless there is one like it."""
        index = self._indices.setdefault(step, len(self.steps))
        if index == len(self.steps):
            self.steps.append(step)
        return Term(self, index, rank)

    def input(self, position: int, rank: int) -> Term:
        """Return one of the program's inputs."""
        return self.write(("input", position, 0), rank)

    def number(self, value: float) -> Term:
        """Return a constant."""
        return self.write(("number", repr(float(value))), 0)

    def apply(self, primitive: str, *operands: Term | float) -> Term:
        """Return a primitive of terms and numbers."""
        terms = [x if isinstance(x, Term) else self.number(x) for x in operands]
        return self.write((primitive, *[term.index for term in terms]), len(self.shape))

    def operation(self, operation: Operation, inputs: Sequence[Term]) -> Term | None:
        """Return the result of an operation, if it has a formula."""
        formula = FORMULA.get(operation.op)
        return formula(self, *inputs, **wanted_by(formula, operation.attrs)) if formula else None

    def program(self, result: Term) -> Program:
        """Return the steps that a result needs."""
        if is_leaf(self.steps[result.index]):
            result = self.apply("copy", result)
        needed = {result.index}
        for index in range(result.index, -1, -1):
            if index in needed and not is_leaf(self.steps[index]):
                needed.update(self.steps[index][1:])
        new = {old: index for index, old in enumerate(sorted(needed))}
        steps = [self.steps[old] for old in new]
        return tuple([s if is_leaf(s) else (s[0], *[new[i] for i in s[1:]]) for s in steps])


def program_of(operation: Operation, shapes: Sequence[tuple[int, ...]]) -> Program | None:
    """Return the program of one operation, given the shapes of its inputs and then its output."""
    writer = Writer(shapes[-1])
    inputs = [writer.input(position, len(shape)) for position, shape in enumerate(shapes[:-1])]
    result = writer.operation(operation, inputs)
    return writer.program(result) if result else None


def last_reads(program: Program) -> dict[int, int]:
    """Return, for each step that is read, the last step that reads it."""
    return {read: i for i, step in enumerate(program) if not is_leaf(step) for read in step[1:]}
