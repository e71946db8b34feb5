"""The core's operators under their names in `npx`. Their nodes keep the core's names."""

from typing import Any

from mxfront import symbol
from mxfront._core.accel import dispatch
from mxfront._core.modes import modes
from mxfront._ops.documentation import docstring_of, signature_of
from mxfront._ops.namespaces import EXTRAS
from mxfront._ops.registry import COMPOSITES, Function, find
from mxfront.ndarray import NDArray
from mxfront.numpy._array import DIALECT, in_dialect
from mxfront.symbol._calls import symbol_function

_SAME = """batch_dot cast erf erfinv gamma gammaln gather_nd log_softmax one_hot pick relu
reshape_like shape_array sigmoid slice smooth_l1 softmax topk"""

CORE_NAMES = {name: name for name in _SAME.split()} | {
    "activation": "Activation",
    "arange_like": "_contrib_arange_like",
    "batch_flatten": "Flatten",
    "batch_norm": "BatchNorm",
    "convolution": "Convolution",
    "deconvolution": "Deconvolution",
    "dropout": "Dropout",
    "embedding": "Embedding",
    "fully_connected": "FullyConnected",
    "layer_norm": "LayerNorm",
    "leaky_relu": "LeakyReLU",
    "multibox_detection": "_contrib_MultiBoxDetection",
    "multibox_prior": "_contrib_MultiBoxPrior",
    "multibox_target": "_contrib_MultiBoxTarget",
    "pooling": "Pooling",
    "rnn": "RNN",
    "roi_pooling": "ROIPooling",
    "sequence_mask": "SequenceMask",
}
# MXNet's files name some of them in this way.
COMPOSITES.update({f"_npx_{name}": find(core_name) for name, core_name in CORE_NAMES.items()})


def offered(name: str, core_name: str, module: str) -> Function:
    """Return one of the core's operators as a function on the arrays and symbols of `mx.np`."""
    op = find(core_name)
    on_symbols = symbol_function(op, f"_npx_{name}")

    def function(*args: Any, **kwargs: Any) -> Any:
        for value in (*args, *kwargs.values()):
            if isinstance(value, NDArray):
                if value._dialect is not DIALECT:
                    raise TypeError(f"npx.{name}: got an array of mx.nd: use as_np_ndarray()")
            elif isinstance(value, symbol.Symbol):
                break
        else:
            if not modes.symbolic:
                result = dispatch.call(op, args, kwargs)
                return list(map(in_dialect, result)) if type(result) is list else in_dialect(result)
        outputs = on_symbols(*args, **kwargs).as_np_ndarray()
        return outputs if len(outputs._heads) == 1 else list(outputs)

    described: Any = function
    described.__name__ = described.__qualname__ = name
    described.__module__, described.__doc__ = module, docstring_of(op)
    described.__signature__ = signature_of(op, EXTRAS["ndarray"])
    return function
