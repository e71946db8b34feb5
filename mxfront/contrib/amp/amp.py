"""Automatic mixed precision is not supported: each function here says so."""

from mxfront.contrib._refusals import refuse as _refuse

_amp_initialized = False  # GluonNLP asks.

_refuse(
    globals(),
    "mixed precision gains nothing here, so turn it off and stay in float32",
    *("init", "init_trainer", "scale_loss", "unscale"),
    *("convert_symbol", "convert_model", "convert_hybrid_block", "convert_bucketing_module"),
)
