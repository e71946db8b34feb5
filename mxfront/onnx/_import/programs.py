"""The steps that a deferred node holds, as JSON."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mxfront._core.dtypes import ALL_DTYPES, DType, name_of
from mxfront._ops.inference import Shape
from mxfront._ops.operation import MAX_RANK
from mxfront._ops.registry import Array
from mxfront.onnx._import.table import Step, rule_for
from mxfront.onnx._import.tensors import Tensor

# An `If` whose branches are steps too. It takes the condition, and the results of each branch.
CHOICE = "mxfront.Choice"

_DTYPES = {name_of(dtype): dtype for dtype in ALL_DTYPES}
_INPUTS = -1  # In place of a step's position.
_CONSTANT = Step("Constant", 1, {})


class Origin(NamedTuple):
    """The step that gives a tensor, as which of its outputs; and how many steps lead to it."""

    step: Step
    inputs: Sequence[Tensor | None]
    output: int
    length: int


class Program:
    """Steps, each with the places of what it takes: a step's position, and that of an output.

    The last step gives the results. `reads` lists the inputs whose elements are needed. The dtypes
    and ranks are those that the file had.
    """

    def __init__(self, text: str) -> None:
        stored = json.loads(text, object_hook=_decoded)
        self.dtypes = [_DTYPES[name] for name in stored["inputs"]]
        self.result_dtypes = [_DTYPES[name] for name, _ in stored["outputs"]]
        ranks = [rank and range(MAX_RANK + 1)[rank] for _, rank in stored["outputs"]]
        self.result_shapes = [None if rank is None else (None,) * rank for rank in ranks]
        self.reads = [range(len(self.dtypes))[position] for position in stored["reads"]]
        self.steps = [(Step(*step), list(places)) for *step, places in stored["steps"]]
        if self.steps[-1][0].outputs != len(self.result_dtypes) or not self.dtypes:
            raise ValueError

    def results(
        self, inputs: Sequence[Any], apply: Callable[..., Any], branch: Callable[..., Any]
    ) -> list[Any]:
        """Take the steps that are needed, each by `apply(step, values)`.

        `branch(condition, then, otherwise)` calls one of two functions that give lists.
        """

        def values(places: Sequence[Any], done: dict[int, Any]) -> list[Any]:
            return [place and taken(place[0], done)[place[1]] for place in places]

        def taken(position: int, done: dict[int, Any]) -> Any:
            step, places = self.steps[position]
            if position not in done and step.op == CHOICE:
                (condition,), middle = values(places[:1], done), 1 + step.outputs
                sides = places[1:middle], places[middle:]
                done[position] = branch(condition, *(partial(values, x, dict(done)) for x in sides))
            elif position not in done:
                done[position] = apply(step, values(places, done))
            return done[position]

        return list(taken(len(self.steps) - 1, {_INPUTS: inputs}))


def _encoded(values: Array) -> dict[str, Any]:
    return {"array": values.ravel().tolist(), "dtype": values.dtype.name, "shape": values.shape}


def _decoded(stored: dict[str, Any]) -> Any:
    if stored.keys() != {"array", "dtype", "shape"}:
        return stored
    return np.array(stored["array"], _DTYPES[stored["dtype"]]).reshape(stored["shape"])


class Writer:
    """Collects a step, and those that lead from shapes to its inputs."""

    def __init__(self) -> None:
        self.inputs: list[Tensor] = []
        self.reads: list[int] = []
        self.steps: list[tuple[Step, list[Any]]] = []
        self._places: dict[tuple[int, bool], tuple[int, int]] = {}

    def add(self, step: Step, inputs: Sequence[Tensor | None], is_read: bool) -> int:
        """Add a step after all that it needs, and return its position."""
        rule = rule_for(step.op, step.opset)
        is_read = is_read and not (rule and rule.measures)
        places = [
            None if x is None else self._place(x, is_read or bool(rule and rule.reads(i)))
            for i, x in enumerate(inputs)
        ]
        self.steps.append((step, places))
        return len(self.steps) - 1

    def _place(self, tensor: Tensor, is_read: bool) -> tuple[int, int]:
        """Return the position of a step, and that of a tensor among its outputs."""
        key = id(tensor), is_read
        if key in self._places:
            return self._places[key]
        if origin := tensor.origin:
            place = self.add(origin.step, origin.inputs, is_read), origin.output
        elif tensor.is_small and (is_read or not tensor.learned):
            place = self.add(_CONSTANT._replace(attrs={"value": tensor.known}), [], False), 0
        else:
            place = _INPUTS, len(self.inputs)
            self.reads += [len(self.inputs)] * is_read
            self.inputs.append(tensor)
        self._places[key] = place
        return place

    def text(self, types: Sequence[tuple[Shape | None, DType]]) -> str:
        """Return what `Program` reads, given the results' types."""
        steps = [[*step, places] for step, places in self.steps]
        inputs = [name_of(x._type) for x in self.inputs]
        outputs = [(name_of(dtype), None if x is None else len(x)) for x, dtype in types]
        stored = {"steps": steps, "inputs": inputs, "reads": self.reads, "outputs": outputs}
        return json.dumps(stored, default=_encoded, separators=(",", ":"))
