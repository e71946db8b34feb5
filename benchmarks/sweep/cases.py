"""The cases, generated from the operator table."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from benchmarks.sweep.arguments import FEATURES, PICTURE, ROWS, SCORES, SQUARES, WEIGHT, Row
from benchmarks.sweep.inputs import Input, given, positive, real
from mxfront._ops.operation import Operation
from mxfront._ops.registry import REQUIRED, Operator, all_operators

# The names by which programs reach an operator. Any other needs a row to be swept.
_PUBLIC = re.compile(r"[^_]|_(contrib|cv|image|linalg|random|sample)|.*_scalar$")
_PACKAGE = "mxfront._ops."
# Values for required attributes, by name.
_USUAL = {"lr": 0.01, "wd": 1e-4, "t": 1, "min_factor": 0.6, "max_factor": 1.4}


class Case(NamedTuple):
    """One call of an operator."""

    operator: str
    family: str
    label: str
    inputs: tuple[Input, ...]
    attributes: dict[str, Any]
    random: bool  # Only the shapes and dtypes of its results can be compared.
    backward: bool = False

    @property
    def name(self) -> str:
        label = f" ({self.label})" if self.label else ""
        return self.operator + label + (" + backward" if self.backward else "")

    @property
    def updates(self) -> bool:
        return self.family.startswith("updates")


def public_operators() -> list[Operator]:
    """Those that programs call, but for control flow and `Custom`, which run programs' own code."""
    public = [operator for name, operator in all_operators().items() if _PUBLIC.match(name)]
    return [each for each in dict.fromkeys(public) if each.kernel.__module__.startswith(_PACKAGE)]


def all_cases() -> Iterator[Case]:
    """Every case forward, and then with backward if it has a gradient."""
    public = public_operators()
    for operator in dict.fromkeys(all_operators().values()):
        rows = [row for row in ROWS if any(fnmatchcase(operator.name, p) for p in row.patterns)]
        if operator in public and not any(row.replaces_default for row in rows):
            rows.insert(0, Row([], "", (), {}, replaces_default=True))
        for row in rows:
            case = _case(operator, row)
            yield case
            if operator.gradients and not case.updates and any(x.varies for x in case.inputs):
                yield case._replace(backward=True)


def _case(operator: Operator, row: Row) -> Case:
    family = operator.kernel.__module__.removeprefix(_PACKAGE)
    attributes = _default_attributes(operator, family) | row.attributes
    names = Operation(operator, attributes).declared_inputs if not row.inputs else ()
    inputs = row.inputs or tuple(_default_input(operator, family, name) for name in names)
    random = operator.traits.get("random") is True
    return Case(operator.name, family, row.label, inputs, attributes, random)


def _default_attributes(operator: Operator, family: str) -> dict[str, Any]:
    required = [name for name, each in operator.attributes.items() if each.default is REQUIRED]
    attributes = {name: _USUAL[name] for name in required if name in _USUAL}
    if family == "arithmetic" and "scalar" in operator.attributes:
        attributes["scalar"] = 0.3
    if family == "random.samplers" and "shape" in operator.attributes:
        attributes["shape"] = SCORES.shape[1:] if operator.inputs else SCORES.shape
    if "momentum" in operator.attributes and family.startswith("updates"):
        attributes["momentum"] = 0.9
    return attributes


def _default_input(operator: Operator, family: str, name: str) -> Input:
    match family.split("."), name:
        case ["arithmetic"], "rhs" if operator.name.startswith("broadcast"):
            return real(1, FEATURES.shape[1], 1, 1)
        case ["random", "samplers"], _:
            return given(*SCORES.shape) if name == "data" else positive(SCORES.shape[0])
        case ["random", "densities"], _:
            return positive(*SCORES.shape[: 2 if name == "sample" else 1])
        case ["updates", _], "r1" | "r2" | "rescale_grad":
            return positive(1)
        case ["updates", _], "history":
            return positive(WEIGHT.shape[0])
        case ["updates", _], "weight" | "grad":
            return WEIGHT.of("float16") if "weight32" in operator.inputs else WEIGHT
        case ["updates", _], _:
            return WEIGHT.within(0.5, 1)
        case ["linalg", _], _:
            return SQUARES
        case ["image", _], _:
            return PICTURE
        case ["nn", "softmax" | "losses"], _:
            return SCORES
    return FEATURES
