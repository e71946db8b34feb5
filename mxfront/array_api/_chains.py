"""The backward pass of a chain of ufuncs, traced once from the rules of their operators.

A `program` has a step `(ufunc's name, whether it varies, *operands)` for each link. An operand is
the position of an input or, counting on from the last of those, of an earlier step. The second one
of a "scalar_power" is the exponent itself.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial, partialmethod
from typing import Any

import numpy as np

from mxfront._core.accel import numeric
from mxfront._ops.arithmetic import BINARY
from mxfront._ops.attribute_types import Nested
from mxfront._ops.formulas import FORMULA
from mxfront._ops.registry import Function, find
from mxfront._ops.signatures import parameters_of
from mxfront.array_api._followed.elementwise import _BINARY, _UNARY
from mxfront.array_api._followed.operands import F, xp

# The operator whose rules serve for each function through which a chain's gradient may flow.
OPERATORS = {name: find(core) for name, core in (_UNARY | _BINARY).items() if core}
OPERATORS |= {"where": find("_select"), "scalar_power": BINARY["power"].scalar}
# What each name in a program stands for.
FUNCTIONS: dict[str, Function] = {
    **{name: each for name, each in vars(np).items() if isinstance(each, np.ufunc)},
    "where": np.where,
}

_CYCLES_TO_KEEP = 3  # For an element that is written to memory and read again.


class _Term:
    """A value as the rules take it: a function's name and its operands, or one that is given."""

    def __init__(self, name: str, *operands: Any, is_number: bool = False) -> None:
        self.name, self.operands = name, operands
        self.is_number = all(map(_is_number, operands)) if operands else is_number

    def _sign(self, name: str, *others: Any) -> "_Term":
        return _Term(name, self, *others)

    def _reflected(self, name: str, other: Any) -> "_Term":
        return _Term(name, other, self)

    def __mul__(self, other: Any) -> "_Term":
        # A further factor joins a number's, which saves a step on all the elements.
        if self.name == "multiply" and _is_number(self.operands[0]) and _is_number(other):
            return _Term("multiply", self.operands[0] * other, self.operands[1])
        return _Term("multiply", self, other)

    def __neg__(self) -> "_Term":
        is_scaled = self.name == "multiply" and _is_number(self.operands[0])
        return self * -1 if is_scaled else _Term("negative", self)

    def __pow__(self, other: Any) -> "_Term":
        if isinstance(other, _Term) or other not in (1, 2, 0.5):
            return _Term("power", self, other)
        return self if other == 1 else _Term("square" if other == 2 else "sqrt", self)

    __add__ = __radd__ = partialmethod(_sign, "add")
    __rmul__ = __mul__
    __sub__, __rsub__ = partialmethod(_sign, "subtract"), partialmethod(_reflected, "subtract")
    __truediv__, __rtruediv__ = partialmethod(_sign, "divide"), partialmethod(_reflected, "divide")
    __lt__, __le__ = partialmethod(_sign, "less"), partialmethod(_sign, "less_equal")
    __gt__, __ge__ = partialmethod(_sign, "greater"), partialmethod(_sign, "greater_equal")
    __eq__, __ne__ = partialmethod(_sign, "equal"), partialmethod(_sign, "not_equal")
    __hash__ = object.__hash__


def _is_number(value: Any) -> bool:
    return not isinstance(value, _Term) or value.is_number


class _Operators:
    """The `F` of the rules. What is no ufunc, and has no formula in them, runs as the operator."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.endswith("_gradient"):
            return partial(FORMULA[find(name)], self)
        return partial(_Term, "where" if name == "_select" else name)

    def zeros_like(self, x: _Term) -> float:
        return 0.0

    def sigmoid(self, x: _Term) -> Any:
        return 1 / (1 + self.exp(-x))

    def rsqrt(self, x: _Term) -> Any:
        return 1 / self.sqrt(x)


def _gradients(program: Nested, given: list[_Term], targets: dict[int, int]) -> dict[int, _Term]:
    """Return the gradient of each target, before any sum over its repetitions."""
    *values, out, grad = given
    count = len(values)
    for name, _, *reads in program:
        is_power = name == "scalar_power"
        values.append(
            values[reads[0]] ** reads[1] if is_power else _Term(name, *(values[i] for i in reads))
        )
    values[-1], totals = out if out.name else values[-1], {len(values) - 1: grad}
    homes = targets | {place: place for place, step in enumerate(program, count) if step[1]}
    for place, (name, _, *reads) in reversed(list(enumerate(program, count))):
        if place not in totals:
            continue
        places = dict(zip(OPERATORS[name].inputs, reads, strict=False), out=place)
        attrs = {"scalar": reads[1]} if name == "scalar_power" else {}
        for (source,), rule in OPERATORS[name].gradients:
            if (home := homes.get(places[source])) is not None:
                read = (values[places[each]] for each in parameters_of(rule).positional[2:])
                if (term := rule(_Operators(), totals[place], *read, **attrs)) is not None:
                    totals[home] = totals[home] + term if home in totals else term
    return {place: total for place, total in totals.items() if place < count}


def _behind(terms: Iterable[Any], found: dict[_Term, None], ends: Any = ()) -> dict[_Term, None]:
    """Add some terms to `found`, each after those that it is computed from, but for `ends`."""
    for term in terms:
        if isinstance(term, _Term) and term not in found and term not in ends:
            _behind(term.operands, found, ends)[term] = None
    return found


def _worth_keeping(results: Iterable[_Term], uses: dict[_Term, int]) -> set[_Term]:
    """Return the terms that are cheaper to store than to compute for each result that uses them."""
    # Those where the results part ways.
    forks = {x for t in uses for x in t.operands if isinstance(x, _Term) and uses[x] > uses[t]}
    forks, kept = forks.union(results), set[_Term]()
    for term in filter(forks.__contains__, uses):
        cycles = sum(numeric.cycles_of(x.name) for x in _behind([term], {}, kept) if x.operands)
        if (uses[term] - 1) * cycles > _CYCLES_TO_KEEP:
            kept.add(term)
    return kept


def _by_operator(name: str, *operands: Any) -> Any:
    return getattr(F, name)(*(xp.asarray(numeric.settle_value(x)) for x in operands))


class Backward:
    """The steps that give the gradients of a program.

    `targets` pairs each input that needs one with the input that receives it, which may be another.
    The steps read the program's result if it `has_result`. `numbers` says, for each input and for
    the result, whether it has no axes.
    """

    def __init__(self, program: Nested, numbers: Nested, targets: Nested, has_result: bool) -> None:
        given = [_Term("", is_number=each) for each in numbers]
        given.insert(-1, _Term("out" * has_result))
        results = _gradients(program, given, dict(targets))
        # For each term, after its operands, the number of results that use it.
        terms = Counter(term for result in results.values() for term in _behind([result], {}))
        kept = _worth_keeping(results.values(), terms)
        self.unshared = {target for target, term in results.items() if terms[term] == 1}
        self.reads = {place for place, term in enumerate(given[:-1]) if term in terms}
        self._numbers = [x for term in terms for x in term.operands if not isinstance(x, _Term)]
        steps = [term for term in terms if term.operands]
        places = {id(each): i for i, each in enumerate([*given, *self._numbers, *steps])}
        self._steps = [
            (self._function(term, term in kept), [places[id(x)] for x in term.operands])
            for term in steps
        ]
        self._results = {target: places[id(term)] for target, term in results.items()}

    @staticmethod
    def _function(term: _Term, is_kept: bool) -> Function:
        if term.name not in FUNCTIONS:
            return partial(_by_operator, term.name)
        deferred = partial(numeric.defer, getattr(xp, term.name))
        return (lambda *values: numeric.settle_value(deferred(*values))) if is_kept else deferred

    def __call__(self, inputs: Sequence[Any], out: Any, grad: Any) -> dict[int, Any]:
        """Return each target's gradient, which may be pending, before any sum over repetitions."""
        values = [*inputs, out, grad, *self._numbers]
        for function, reads in self._steps:
            values.append(function(*[values[place] for place in reads]))
        return {target: values[place] for target, place in self._results.items()}


backward_of = lru_cache(1024)(Backward)
