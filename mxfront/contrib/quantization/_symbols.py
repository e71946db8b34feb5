"""Quantising a symbol and its parameters."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

from mxfront._core.devices import Context
from mxfront.contrib.quantization._batches import Batches
from mxfront.contrib.quantization._collectors import HistogramCollector, MinMaxCollector
from mxfront.contrib.quantization._job import (
    COLLECTORS,
    Job,
    Logger,
    Model,
    Params,
    check_choice,
    names_in,
)
from mxfront.io import DataIter
from mxfront.symbol import Symbol


def quantize_model(
    sym: Symbol,
    arg_params: Params,
    aux_params: Params,
    data_names: Sequence[str] = ("data",),
    label_names: Sequence[str] | None = ("softmax_label",),
    ctx: Context | None = None,
    excluded_sym_names: Sequence[str] | None = None,
    excluded_op_names: Sequence[str] | None = None,
    calib_mode: str | None = "entropy",
    calib_data: Iterable[Any] | None = None,
    num_calib_examples: int | None = None,
    quantized_dtype: str = "int8",
    quantize_mode: str = "smart",
    quantize_granularity: str = "tensor-wise",
    logger: Logger | None = None,
) -> Model:
    """Return a symbol whose convolutions and dense layers work on int8, with its parameters.

    `calib_data` gives batches for `data_names` and `label_names`, of which the first
    `num_calib_examples` examples are used. docs/quantization.md explains the options.
    """
    check_choice("calib_mode", calib_mode, None, "none", *COLLECTORS)
    excluded = names_in("excluded_sym_names", excluded_sym_names)
    operators = names_in("excluded_op_names", excluded_op_names)
    options = quantized_dtype, quantize_mode, quantize_granularity, logger
    job = Job((sym, arg_params, aux_params), ctx, excluded, operators, *options)
    if calib_data is None and calib_mode in (None, "none"):
        return job.rounded({})
    if calib_data is None:
        raise ValueError(f"expected calib_data for the calib_mode {calib_mode!r}")
    names = [*names_in("data_names", data_names), *names_in("label_names", label_names)]
    if isinstance(calib_data, DataIter):  # As in a Module, its names decide if they are these.
        described: Any = calib_data
        own = [each[0] for each in described.provide_data]
        names[: len(own)] = own if sorted(own) == sorted(data_names) else names[: len(own)]
    return job.calibrated(Batches(calib_data, num_calib_examples), names, calib_mode or "none")


quantize_model_mkldnn = quantize_model


class _Uncalibrated(Symbol):
    """What `quantize_graph` gives: it remembers the float model, for `calib_graph`."""

    _job: Job


def quantize_graph(
    sym: Symbol,
    arg_params: Params,
    aux_params: Params,
    ctx: Context | None = None,
    excluded_sym_names: Sequence[str] | None = None,
    excluded_op_names: Sequence[str] | None = None,
    calib_mode: str | None = "entropy",
    quantized_dtype: str = "int8",
    quantize_mode: str = "full",
    quantize_granularity: str = "tensor-wise",
    LayerOutputCollector: Any = None,
    logger: Logger | None = None,
) -> tuple[Symbol, Params, Params, Any]:
    """Return what `quantize_model` gives without calibration, and a collector.

    Run `sym` on your data with `set_monitor_callback(collector.collect, monitor_all=True)`, and
    then call `calib_graph`. For the `calib_mode` "customize", it is `LayerOutputCollector`.
    """
    check_calibration(calib_mode, LayerOutputCollector)
    excluded = names_in("excluded_sym_names", excluded_sym_names)
    operators = names_in("excluded_op_names", excluded_op_names)
    options = quantized_dtype, quantize_mode, quantize_granularity, logger
    job = Job((sym, arg_params, aux_params), ctx, excluded, operators, *options)
    collector = LayerOutputCollector
    if calib_mode in COLLECTORS:
        collector = COLLECTORS[calib_mode](set(job.outputs().values()))
    symbol, args, aux = job.rounded({})
    result = _Uncalibrated(symbol._heads)
    result._job = job
    return result, args, aux, collector


def check_calibration(mode: str | None, collector: Any) -> None:
    """Raise ValueError unless a `calib_mode` is known, and has a collector just if it needs one."""
    check_choice("calib_mode", mode, None, "none", *COLLECTORS, "customize")
    if (mode == "customize") != (collector is not None):
        raise ValueError("expected a LayerOutputCollector and the calib_mode 'customize' together")


def calib_graph(
    qsym: Symbol,
    arg_params: Params,
    aux_params: Params,
    collector: Any,
    calib_mode: str = "entropy",
    quantized_dtype: str = "int8",
    logger: Logger | None = logging,
) -> Model:
    """Finish what `quantize_graph` began, given its results and the float parameters."""
    check_choice("calib_mode", calib_mode, *COLLECTORS, "customize")
    if not isinstance(qsym, _Uncalibrated):
        raise ValueError("expected the very symbol that quantize_graph returned")
    if calib_mode == "entropy" and not isinstance(collector, HistogramCollector):
        raise ValueError("expected the collector that quantize_graph makes for 'entropy'")
    ranges = collector.ranges() if calib_mode == "entropy" else collector.min_max_dict
    if not ranges and isinstance(collector, MinMaxCollector) and collector.include_layer:
        raise ValueError("the collector has seen no data: run the float model with its monitor")
    job = qsym._job
    job.scheme, job._logger = job.scheme_for(quantized_dtype), logger
    job.load(arg_params, aux_params)
    return job.rounded(ranges)
