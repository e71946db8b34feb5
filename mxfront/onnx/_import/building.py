"""The builder of an import: it defers what must wait, names nodes, and makes the variables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from mxfront import name as naming
from mxfront._core.dtypes import DTYPES, FLOATS, DType
from mxfront._ir.graph import Entry, Node
from mxfront._ir.inference import CONSTANT
from mxfront._ir.lowering import NeedsValues
from mxfront._ops.inference import same_shape
from mxfront._ops.operation import Operation, bind
from mxfront._ops.registry import Array, find
from mxfront.onnx._import import schemas
from mxfront.onnx._import.deferred import deferred
from mxfront.onnx._import.errors import LimitError
from mxfront.onnx._import.programs import Origin
from mxfront.onnx._import.table import Rule, Step, Subgraph
from mxfront.onnx._import.tensors import Builder, Size, Tensor, blank, constant, is_uniform

_FIXED = {CONSTANT: "1", "__lr_mult__": "0", "__wd_mult__": "0"}  # MXNet knows the last two.
_IDENTITY = Step("Identity", 13, {})
_LONGEST_ORIGIN = 128  # Steps of arithmetic on shapes that one node holds.
_MOST_COPIED = 1 << 28  # Bytes of variables that the file has only once, or not at all.


class ModelBuilder(Builder):
    """`arrays` has the elements of each variable that is no input."""

    def __init__(self) -> None:
        super().__init__()
        self.arrays: dict[Node, Array] = {}
        self._uses: Counter[str] = Counter()
        self._copied = 0
        self._is_choosing = False

    def check(self, operation: Operation, shapes: Sequence[Any]) -> None:
        """Without its rank, a node might mean one thing in `mx.nd` and another in `mx.np`."""
        if None in shapes and operation.op.infer_shapes is not same_shape:
            raise NeedsValues

    def results(self, rule: Rule, step: Step, inputs: Sequence[Any]) -> list[Tensor]:
        """Return the results of a step."""
        with suppress(NeedsValues):
            if _is_about_sizes(rule, inputs) or (self._is_choosing and inputs):
                return self._without_nodes(rule, step, inputs)
            return rule(step, inputs)
        types = schemas.result_types(step, inputs)
        if self._is_choosing:
            return [self._waiting(step, inputs, i, Tensor(*x)) for i, x in enumerate(types)]
        return self.deferred(step, inputs, types)

    def deferred(self, step: Step, inputs: Sequence[Any], types: Sequence[Any]) -> list[Tensor]:
        """Return the results of a step that must wait, given their shapes and dtypes."""
        entries = deferred(self, step, inputs, types)
        return [Tensor(shape, dtype, x) for (shape, dtype), x in zip(types, entries, strict=True)]

    def held(self, branch: Subgraph) -> list[Tensor]:
        """Return the results of a slight branch, with no nodes but the one that will hold it."""
        self._is_choosing = True
        try:
            return branch.outputs()
        finally:
            self._is_choosing = False

    def _without_nodes(self, rule: Rule, step: Step, inputs: Sequence[Any]) -> list[Tensor]:
        stand_ins = list(inputs)
        for position, x in enumerate(inputs):
            if x is not None and x.origin:
                is_moved = rule.moves and x.codes is not None and (rule.is_variadic or not position)
                stand_ins[position] = constant(x.codes) if is_moved else blank(x._shape, x._type)
        results = rule(step, stand_ins)
        for output, found in enumerate(results):
            codes = found.known if found._type is np.int64 and found.is_small else None
            if codes is None or any(isinstance(size, Size) for size in self.decoded(codes)):
                result = Tensor(found._shape, found._type)
                result.codes = codes
                results[output] = self._waiting(step, inputs, output, result)
        return results

    def _waiting(self, step: Step, inputs: Sequence[Any], output: int, result: Tensor) -> Tensor:
        """Leave a result without a node: whichever node needs it will hold its steps."""
        length = 1 + sum(x.origin.length for x in inputs if x is not None and x.origin)
        result.origin = Origin(step, inputs, output, length)
        if length > _LONGEST_ORIGIN and not self._is_choosing:
            return self.solid(result)
        return result

    def unique(self, name: str) -> str:
        """Return a name that no other variable has."""
        found = name
        while self._uses[found]:
            self._uses[name] += 1
            found = f"{name}_{self._uses[name] - 1}"
        self._uses[found] += 1
        return found

    def variable(self, name: str, dtype: Any, **annotations: str) -> Node:
        """Return a new variable."""
        code = DTYPES.index(dtype if dtype in DTYPES else np.int64)
        return Node(None, (), self.unique(name), {"__dtype__": str(code), **annotations})

    def initializer(self, name: str, values: Array) -> Tensor:
        """Return a tensor of the file. Floats with axes are weights, and the rest constants."""
        tensor = constant(values)
        tensor.name = name
        tensor.learned = tensor._type in FLOATS and values.ndim > 0 and values.size > 0
        return tensor

    def holding(self, tensor: Tensor) -> Entry:
        values = tensor.values
        if not tensor.learned and (not values.size or is_uniform(values)):
            return self.filled_like(values)
        annotations = {"__shape__": str(values.shape)} | ({} if tensor.learned else _FIXED)
        node = self.variable(tensor.name or "constant", tensor._type, **annotations)
        if tensor._type in DTYPES:
            self.arrays[node] = values
            return node, 0
        self.arrays[node] = values.astype(np.int64)  # No file of MXNet's holds this dtype.
        return self.node(bind(find("_convert"), {"dtype": values.dtype.name}), [(node, 0)]), 0

    def untied(self, tensor: Tensor, name: str) -> Tensor:
        """Return a variable of its own for a weight of the file, and else the tensor itself."""
        if not tensor.learned or tensor.source or tensor.narrow or self._copied > _MOST_COPIED:
            return tensor
        self._copied += tensor.values.nbytes
        return self.initializer(name, tensor.values)

    def state(self, tensor: Tensor, dtype: DType) -> Tensor:
        self._copied += tensor.values.nbytes
        if self._copied > 2 * _MOST_COPIED:
            raise LimitError("its layers need too many copies of the same statistics")
        own = self.initializer(tensor.name or "state", tensor.values.astype(dtype))
        return Tensor(own._shape, dtype, own._output)

    def entry(self, tensor: Tensor) -> Entry:
        if tensor._made is None and tensor.origin:
            tensor._made = deferred(self, _IDENTITY, [tensor], [(tensor._shape, tensor._type)])[0]
        return tensor._output

    def name_after(self, name: str, nodes: Iterable[Node], result: Node | None) -> None:
        """Name the nodes of one step. Where it has no name, they get those of MXNet's symbols."""
        uses: Counter[str] = Counter()
        for node in nodes:
            if node.name is None:
                hint = node.operation.op.name.lower()
                part = f"{name}_{hint.lstrip('_')}{uses[hint]}"
                uses[hint] += 1
                given = name and (name if node is result else part)
                node.name = naming._stack.entered[-1].get(given or None, hint)


def _is_about_sizes(rule: Rule, inputs: Sequence[Any]) -> bool:
    """Say whether a step's results follow from open sizes and small constants alone."""
    given = [x for x in inputs if x is not None]
    is_slight = any(x.origin for x in given) and all(x.origin or x.is_small for x in given)
    return rule.measures or (rule.folds and is_slight)
