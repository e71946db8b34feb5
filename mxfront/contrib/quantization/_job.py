"""One quantisation, from its options to its result. The public functions are ways into this."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from mxfront import ndarray as nd
from mxfront._core.devices import Context
from mxfront._ir.graph import Node
from mxfront._ir.view.graph import Graph
from mxfront._ops.registry import Array, lookup
from mxfront._passes.quantization.model import CHOSEN, PARAMETERS, layers_of
from mxfront._passes.quantization.rounding import Range, Scheme, round_layers
from mxfront.contrib.quantization import _calibration
from mxfront.contrib.quantization._calibration import Inputs, Logger
from mxfront.contrib.quantization._collectors import HistogramCollector, MinMaxCollector
from mxfront.symbol import Symbol

Params: TypeAlias = dict[str, nd.NDArray]
Model: TypeAlias = tuple[Symbol, Params, Params]

COLLECTORS = {"naive": MinMaxCollector, "entropy": HistogramCollector}


def check_choice(name: str, value: object, *choices: object) -> None:
    """Raise ValueError unless an option has one of its values."""
    if value not in choices:
        raise ValueError(
            f"expected one of {', '.join(map(str, choices))} for {name}, got {value!r}"
        )


def names_in(name: str, given: Sequence[str] | None) -> list[str]:
    """Return the strings in an option."""
    if not isinstance(given, list | tuple | None) or not all(type(x) is str for x in given or ()):
        raise ValueError(f"expected a list of strings for {name}, got {given!r:.80}")
    return list(given or ())


class Job:
    """A model with its layers chosen, to be calibrated or not, and then rounded."""

    def __init__(
        self,
        model: Model,
        ctx: Context | None,
        excluded_names: Sequence[str],
        excluded_operators: Sequence[str],
        dtype: str,
        mode: str,
        granularity: str,
        logger: Logger | None,
    ) -> None:
        symbol, args, aux = model
        if not isinstance(symbol, Symbol):
            raise TypeError(f"expected a Symbol to quantise, got {type(symbol).__name__}")
        if not isinstance(ctx, Context | None):
            raise ValueError(f"expected one context, got {ctx!r:.80}")
        check_choice("quantize_mode", mode, "smart", "full")
        check_choice("quantize_granularity", granularity, "tensor-wise", "channel-wise")
        self._per_row = granularity == "channel-wise"
        self.scheme = self.scheme_for(dtype)
        self._mode, self._ctx, self._logger, self._aux = mode, ctx, logger, set(aux or ())
        self._means: dict[Node, Array] = {}
        names, operators = set(excluded_names), set(map(lookup, excluded_operators))
        unknown = names - {node.name for node in symbol._graph.nodes}
        if unknown := unknown | {name for name in excluded_operators if not lookup(name)}:
            warnings.warn(f"cannot exclude what does not exist: {sorted(unknown)}", stacklevel=3)
        self._is_excluded = lambda node: node.name in names or node.operation.op in operators
        self._symbol = symbol
        self.load(args, aux)
        if not self.graph[CHOSEN]:
            warnings.warn("there is no layer with float32 weights to quantise", stacklevel=3)

    def scheme_for(self, dtype: str) -> Scheme:
        """Return how to round, for a `quantized_dtype`."""
        check_choice("quantized_dtype", dtype, "auto", "int8", "uint8")
        return Scheme("int8" if dtype == "int8" else "uint8", self._per_row)

    def load(self, args: Params, aux: Params | None) -> None:
        """Start from these parameters."""
        values = {name: each.asnumpy() for name, each in {**args, **(aux or {})}.items()}
        self.graph = _calibration.folded(self._symbol, values, self._is_excluded)

    def log(self, message: str, *args: object) -> None:
        """Tell the logger, if there is one."""
        if self._logger:
            self._logger.info(message, *args)

    def calibrated(self, batches: Iterable[Inputs], mode: str, collector: Any = None) -> Model:
        """Return the result for ranges that are measured on some data."""
        if mode in COLLECTORS:
            self.graph = _calibration.balanced(self.graph, batches)
            collector = COLLECTORS[mode](())
            self._means = _calibration.measure(self.graph, batches, collector.note)
            return self.rounded(collector.ranges())
        self._means = _calibration.measure(
            self.graph, batches, lambda name, values: collector.collect(name, nd.array(values))
        )
        return self.rounded(collector.min_max_dict)

    def rounded(self, ranges: Mapping[str, Range]) -> Model:
        """Return the result, given the ranges of outputs by name. Others are found at each run."""
        outputs = _calibration.rounded_outputs(self.graph)
        known = {entry: ranges[name] for entry, name in outputs.items() if name in ranges}
        graph = round_layers(self.graph, scheme=self.scheme, ranges=known, means=self._means)
        self.log("Quantised %d layers", len(layers_of(self.graph)))
        return self._model(graph)

    def _model(self, graph: Graph) -> Model:
        arrays = {name: nd.array(x, self._ctx, x.dtype) for name, x in graph[PARAMETERS].items()}
        aux = {name: arrays.pop(name) for name in list(arrays) if name in self._aux}
        return graph.to_symbol(), arrays, aux
