"""One quantisation, from its options to its result. The public functions are ways into this."""

import logging
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import Any, TypeAlias

from mxfront import ndarray as nd
from mxfront._core.devices import Context
from mxfront._ir.graph import Entry, output_name
from mxfront._ops.registry import Array, lookup
from mxfront._passes.quantization.choosing import choose_layers
from mxfront._passes.quantization.folding import fold_into_layers
from mxfront._passes.quantization.model import CHOSEN, PARAMETERS, layers_of, weight_of
from mxfront._passes.quantization.placing import place
from mxfront._passes.quantization.rounding import Range, Scheme, round_layers
from mxfront.contrib.quantization._batches import Batch, Batches
from mxfront.contrib.quantization._collectors import (
    ChannelMeans,
    HistogramCollector,
    MinMaxCollector,
)
from mxfront.contrib.quantization._running import Inputs, Observer, evaluated, observe
from mxfront.contrib.quantization._sparing import harmless
from mxfront.graph import Graph
from mxfront.symbol import Symbol

Logger: TypeAlias = logging.Logger | ModuleType  # Programs also pass `logging` itself.
Params: TypeAlias = dict[str, nd.NDArray]
Model: TypeAlias = tuple[Symbol, Params, Params]

COLLECTORS = {"naive": MinMaxCollector, "entropy": HistogramCollector}
_TOLERANCES = {"smart": 0.05, "full": 0.08}  # See `harmless`.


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
        graph = Graph(self._symbol)
        graph[PARAMETERS] = values
        graph = fold_into_layers(graph, evaluate=evaluated, is_excluded=self._is_excluded)
        self.graph = choose_layers(graph, thrifty=self._mode == "smart", calibrated=True)

    def log(self, message: str, *args: object) -> None:
        """Tell the logger, if there is one."""
        if self._logger:
            self._logger.info(message, *args)

    def outputs(self) -> dict[Entry, str]:
        """Return the outputs that may become bytes, with the names that a monitor gives them."""
        groups = place(self.graph._ir, layers_of(self.graph)).groups
        return {entry: output_name(entry) for group in groups for entry in group.members}

    def calibrated(
        self, batches: Batches, names: Sequence[str], mode: str, collector: Any = None
    ) -> Model:
        """Return the result for some data, whose arrays are for the variables with these names."""

        def named(each: Iterable[Batch]) -> Iterator[Inputs]:
            return (dict(zip(names, batch, strict=False)) for batch in each)

        def collect(name: str, values: Array) -> None:
            collector.collect(name, nd.array(values))

        if mode == "none":  # The data then serves only to correct the biases and check the result.
            self.graph = choose_layers(self.graph, thrifty=self._mode == "smart", calibrated=False)
        outputs = {} if mode == "none" else self.outputs()
        # One for each, since the nodes of a block that is called twice have the same names.
        own = {entry: COLLECTORS[mode](()) for entry in outputs if mode in COLLECTORS}
        means = {node: ChannelMeans(layer) for node, layer in layers_of(self.graph).items()}
        observers: list[tuple[Entry, Observer]] = [(n.inputs[0], x.note) for n, x in means.items()]
        for entry, name in outputs.items():
            observers.append((entry, partial(own[entry].note if own else collect, name)))
        observe(self.graph, named(batches), observers)
        self.log("Calibrated on %d examples", batches.examples)

        ranges = self._by_output(collector.min_max_dict) if mode == "customize" else {}
        ranges |= {entry: x for entry, each in own.items() for x in each.ranges().values()}
        found = {node: each.means() for node, each in means.items()}

        def rounded(graph: Graph, chosen: Collection[str]) -> Graph:
            return round_layers(
                graph, scheme=self.scheme, ranges=ranges, means=found, chosen=chosen
            )

        sample, tolerance = list(named(batches.sample)), _TOLERANCES[self._mode]
        chosen, error = harmless(self.graph, rounded, ranges, sample, tolerance, self._per_row)
        if spared := [node.name for node in means if weight_of(node) not in chosen]:
            self.log("These layers stay in float32, for accuracy: %s", ", ".join(spared))
        count, percent = len(means) - len(spared), 100 * error
        self.log("Quantised %d layers. The last ones' results move by %.1f%%", count, percent)
        return self._model(rounded(self.graph, chosen))

    def rounded(self, ranges: Mapping[str, Range]) -> Model:
        """Return the result, given the ranges of outputs by name. Others are found at each run."""
        graph = choose_layers(self.graph, thrifty=self._mode == "smart", calibrated=bool(ranges))
        self.log("Quantised %d layers", len(layers_of(graph)))
        known = self._by_output(ranges)
        return self._model(round_layers(graph, scheme=self.scheme, ranges=known, means={}))

    def _by_output(self, ranges: Mapping[str, Range]) -> dict[Entry, Range]:
        return {entry: ranges[name] for entry, name in self.outputs().items() if name in ranges}

    def _model(self, graph: Graph) -> Model:
        arrays = {name: nd.array(x, self._ctx, x.dtype) for name, x in graph[PARAMETERS].items()}
        aux = {name: arrays.pop(name) for name in list(arrays) if name in self._aux}
        return graph.to_symbol(), arrays, aux
