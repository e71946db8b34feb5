"""Quantising a Gluon block."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from mxfront import ndarray as nd
from mxfront._core.devices import Context
from mxfront._core.dialects import as_dialect
from mxfront._core.modes import modes, switched
from mxfront.contrib.quantization._batches import Batch, Batches
from mxfront.contrib.quantization._job import Job, Logger, names_in
from mxfront.contrib.quantization._symbols import check_calibration
from mxfront.gluon import HybridBlock, SymbolBlock
from mxfront.gluon._nesting import regroup
from mxfront.io import DataIter
from mxfront.symbol import var


def quantize_net_v2(
    network: HybridBlock,
    quantized_dtype: str = "auto",
    quantize_mode: str = "full",
    quantize_granularity: str = "tensor-wise",
    exclude_layers: Sequence[str] | None = None,
    exclude_layers_match: Sequence[str] | None = None,
    exclude_operators: Sequence[str] | None = None,
    calib_data: Iterable[Any] | None = None,
    data_shapes: Sequence[Any] | None = None,
    calib_mode: str | None = "none",
    num_calib_examples: int | None = None,
    ctx: Context | None = None,
    LayerOutputCollector: Any = None,
    logger: Logger | None = None,
) -> SymbolBlock:
    """Return a block like `network` whose convolutions and dense layers work on int8.

    `calib_data` gives batches of the block's inputs, which labels may follow. Without it,
    `data_shapes` has a `DataDesc` for each input. docs/quantization.md explains the options.
    """
    if not isinstance(network, HybridBlock):
        raise TypeError(f"expected a HybridBlock to quantise, got {type(network).__name__}")
    check_calibration(calib_mode, LayerOutputCollector)
    if calib_data is None and calib_mode not in (None, "none"):
        raise ValueError(f"expected calib_data for the calib_mode {calib_mode!r}")
    batches = None if calib_data is None else Batches(calib_data, num_calib_examples)
    if batches is None and not data_shapes:
        raise ValueError("expected data_shapes or calib_data, got neither")
    described: Any = calib_data
    count = len(data_shapes or (described.provide_data if isinstance(calib_data, DataIter) else ()))
    count = len(network._cached_graph[0]) if network._cached_graph else count
    _trace(network, batches.sample[0][: count or None] if batches else _blank(data_shapes or ()))

    (variables, symbol), parameters = network._cached_graph, network.collect_params()
    args, aux = (
        {name: parameters[name]._reduce() for name in names if name in parameters}
        for names in (symbol.list_arguments(), symbol.list_auxiliary_states())
    )
    parts = names_in("exclude_layers_match", exclude_layers_match)
    excluded = names_in("exclude_layers", exclude_layers)
    excluded += [n.name for n in symbol._graph.nodes if any(x in (n.name or "") for x in parts)]
    options = quantized_dtype, quantize_mode, quantize_granularity, logger
    operators = names_in("exclude_operators", exclude_operators)
    job = Job((symbol, args, aux), ctx, excluded, operators, *options)
    names = [each.name for each in variables]
    if batches is None:
        result, args, aux = job.rounded({})
    else:
        mode = calib_mode or "none"
        result, args, aux = job.calibrated(batches, names, mode, LayerOutputCollector)

    block = SymbolBlock(result, list(map(var, names)))
    block._in_format, block._out_format = network._in_format, network._out_format
    block.collect_params().load_dict(args | aux, ctx, cast_dtype=True, dtype_source="saved")
    return block


def quantize_net(
    network: HybridBlock,
    quantized_dtype: str = "auto",
    quantize_mode: str = "full",
    exclude_layers: Sequence[str] | None = None,
    exclude_layers_match: Sequence[str] | None = None,
    exclude_operators: Sequence[str] | None = None,
    calib_data: Iterable[Any] | None = None,
    data_shapes: Sequence[Any] | None = None,
    calib_mode: str | None = "none",
    num_calib_examples: int | None = None,
    ctx: Context | None = None,
    logger: Logger | None = None,
) -> SymbolBlock:
    """Call `quantize_net_v2`, with a scale for each filter of every layer."""
    return quantize_net_v2(
        network, quantized_dtype, quantize_mode, "channel-wise",
        exclude_layers, exclude_layers_match, exclude_operators,
        calib_data, data_shapes, calib_mode, num_calib_examples, ctx, logger=logger,
    )  # fmt: skip


def _blank(descriptions: Sequence[Any]) -> Batch:
    for each in descriptions:
        if not (isinstance(each, Sequence) and len(each) > 1 and isinstance(each[1], Sequence)):
            raise ValueError(f"expected each of data_shapes to be a DataDesc, got {each!r:.80}")
    return [np.zeros(each[1], getattr(each, "dtype", np.float32)) for each in descriptions]


def _trace(network: HybridBlock, batch: Batch) -> None:
    """Give a block its graph and its parameters, for as many of some arrays as it takes."""
    numeric = takewhile(lambda x: x.dtype.kind in "biuf", batch)  # A label may be a name, or None.
    arrays = [as_dialect(nd.array(x, dtype=x.dtype), modes.np_array) for x in numeric]
    if not arrays:
        raise ValueError("expected a batch to begin with an array of numbers")
    if network._cached_graph:
        if len(arrays) < (count := len(network._cached_graph[0])):
            raise ValueError(f"expected {count} inputs for the block, got {len(arrays)}")
        attempts = [regroup(arrays[:count], network._in_format)]
    else:
        attempts = [arrays[:count] for count in range(len(arrays), 0, -1)]
    for args in attempts:
        try:
            with switched(recording=False, training=False):
                network._graph_for(args, arrays[0])
            return
        except TypeError:  # The last of them is a label.
            if args is attempts[-1]:
                raise
