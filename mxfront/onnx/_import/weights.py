"""The builder of an import: it names nodes, and keeps constants in variables."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mxfront import name as naming
from mxfront._core.dtypes import DTYPES, FLOATS, DType
from mxfront._ir.graph import Entry, Node
from mxfront._ir.lowering import NeedsValues
from mxfront._ops.operation import bind
from mxfront._ops.registry import Array, find
from mxfront.onnx._import.deferred import deferred
from mxfront.onnx._import.table import Step
from mxfront.onnx._import.tensors import Builder, Tensor, constant, is_uniform

_FIXED = {"__lr_mult__": "0", "__wd_mult__": "0"}
_IDENTITY = Step("Identity", 1, {})


class ModelBuilder(Builder):
    """`arrays` has the elements of each variable that is no input."""

    def __init__(self) -> None:
        super().__init__()
        self.arrays: dict[Node, Array] = {}
        self.fixed: set[Node] = set()  # Those that training must leave alone.
        self._uses: Counter[str] = Counter()

    def check(self, shapes: Sequence[Any]) -> None:
        """Without its rank, a node might mean one thing in `mx.nd` and another in `mx.np`."""
        if None in shapes:
            raise NeedsValues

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
        if not tensor.learned:
            self.fixed.add(node)
        if tensor._type in DTYPES:
            self.arrays[node] = values
            return node, 0
        self.arrays[node] = values.astype(np.int64)  # No file of MXNet's holds this dtype.
        return self.node(bind(find("_convert"), {"dtype": values.dtype.name}), [(node, 0)]), 0

    def state(self, tensor: Tensor, dtype: DType) -> Tensor:
        own = self.initializer(tensor.name or "state", tensor.values.astype(dtype))
        return Tensor(own._shape, dtype, own._output)

    def entry(self, tensor: Tensor) -> Entry:
        if tensor._made is None and tensor.origin:
            tensor._made = deferred(self, _IDENTITY, [tensor], [tensor._type])[0]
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
