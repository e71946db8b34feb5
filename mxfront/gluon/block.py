"""The block that is made from a graph and, under MXNet's import path, its base classes."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from mxfront import symbol
from mxfront._core import pickling as _pickling
from mxfront._core.dialects import like
from mxfront._core.dtypes import FLOATS
from mxfront._core.errors import MXNetError
from mxfront._formats import checkpoint, files
from mxfront._ir.graph import Graph, Node
from mxfront._ir.inference import declared_dtype, infer_dtypes, is_constant
from mxfront.base import _as_list
from mxfront.gluon._block import Block
from mxfront.gluon._block import NameScope as _BlockScope  # noqa: F401
from mxfront.gluon._hybrid import HybridBlock, first_tensor
from mxfront.gluon._nesting import flatten, regroup
from mxfront.gluon._nesting import flatten as _flatten  # noqa: F401
from mxfront.gluon._nesting import regroup as _regroup  # noqa: F401
from mxfront.gluon._types import Contexts
from mxfront.gluon.parameter import Parameter, ParameterDict
from mxfront.symbol import Symbol

__all__ = ["Block", "HybridBlock", "SymbolBlock"]


class SymbolBlock(HybridBlock):
    """Computes `outputs` from the variables `inputs`. The other variables are its parameters.

    Those are taken from `params` where it has them by name.
    """

    def __init__(self, outputs: Any, inputs: Any, params: ParameterDict | None = None) -> None:
        super().__init__(prefix=None, params=None)
        self._prefix, self._params = "", ParameterDict("", params)
        if isinstance(inputs, Symbol):
            inputs = list(inputs)
        if isinstance(outputs, list | tuple) and len(outputs) == 1:
            outputs = outputs[0]
        variables, self._in_format = flatten(inputs, "inputs")
        results, self._out_format = flatten(outputs, "outputs")
        if any(len(each._graph.nodes) != 1 or not each.list_inputs() for each in variables):
            raise AssertionError("a SymbolBlock's inputs must be variables, not computed symbols")
        self._cached_graph = variables, symbol.Group(results)

        graph = self._cached_graph[1]._graph
        given = {each.name: each._node for each in variables}
        dtypes = _dtypes(graph, given)
        untrained = {*graph.auxiliary, *filter(is_constant, graph.arguments)}
        for node in (*graph.arguments, *graph.auxiliary):
            if node.name not in given and self.params._existing(node.name) is None:
                options: dict[str, Any] = {"grad_req": "null"} if node in untrained else {}
                dtype = dtypes.get(node) or np.float32
                self.params.get(node.name, allow_deferred_init=True, dtype=dtype, **options)
        common = os.path.commonprefix(list(self.params))  # noqa: RUF071 - these are no paths
        self._reg_params = {name.removeprefix(common): p for name, p in self.params.items()}

    @staticmethod
    def imports(
        symbol_file: files.PathOrFile,
        input_names: str | Sequence[str],
        param_file: files.PathOrFile | None = None,
        ctx: Contexts = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
    ) -> "SymbolBlock":
        """Load what `HybridBlock.export` or `model.save_checkpoint` wrote."""
        inputs = [symbol.var(name) for name in _as_list(input_names)]
        block = SymbolBlock(symbol.load(checkpoint.companion(symbol_file, param_file)), inputs)
        if param_file is not None:
            block.collect_params().load(
                param_file, ctx, allow_missing, ignore_extra, cast_dtype=True, dtype_source="saved"
            )
        return block

    def __repr__(self) -> str:
        inputs, outputs = self._cached_graph
        return f"{type(self).__name__}(\n{outputs} : {len(inputs)} -> {len(outputs)}\n)"

    def _clear_cached_op(self) -> None:
        self._cached_op = None  # The graph is the block's definition, so it stays.

    def cast(self, dtype: DTypeLike) -> None:
        super().cast(dtype)
        if np.dtype(dtype) == np.float16:
            for name in _statistics_and_scales(self._cached_graph[1]._graph):
                if name in self.params:
                    self.params[name].cast(np.float32)

    def _castable(self) -> list[Parameter]:
        """Constant integers, such as indices and quantised weights, keep their dtypes."""
        constants = filter(is_constant, self._cached_graph[1]._graph.arguments)
        kept = {node.name for node in constants if declared_dtype(node) not in FLOATS}
        return [each for name, each in self.params.items() if name not in kept]

    def reset_ctx(self, ctx: Contexts) -> None:
        """Move the parameters to other contexts."""
        self.collect_params().reset_ctx(ctx)

    def forward(self, x: Any, *args: Any) -> Any:
        """Run the graph on arrays, or return a copy of it on other symbols."""
        args = x, *args
        if not isinstance(first := first_tensor(args), Symbol):
            return self._graph_for(args, first)(args, first, self._op_hook)
        given, form = flatten(args, "inputs")
        if form != self._in_format:
            raise AssertionError(f"expected arguments nested as {self._in_format}, got {form}")
        inputs, outputs = self._cached_graph
        used = set(outputs.list_inputs())
        pairs = zip(inputs, given, strict=True)
        result = outputs(**{var.name: new for var, new in pairs if var.name in used})
        return regroup([like(each, first) for each in result], self._out_format)


def _dtypes(graph: Graph, inputs: dict[str, Node]) -> dict[Node, Any]:
    """Return the variables' dtypes, so far as the declared ones settle them."""
    given = {
        node: declared_dtype(inputs[node.name]) for node in graph.inputs if node.name in inputs
    }
    try:
        found = infer_dtypes(graph, given)
    except MXNetError:  # The first call reports it, unless a cast has put it right by then.
        return {}
    return {node: found[slot] for node, slot in graph.slot_of.items()}


def _statistics_and_scales(graph: Graph) -> list[str]:
    """Return the variables of normalisations that keep statistics: they stay in float32."""
    return [
        source.name
        for node in graph.nodes
        if node.operation is not None and node.operation.mutated
        for source, _ in node.inputs[1:]
    ]


_pickling.publish(globals())
