"""PyTorch's way to each operator that it has. Where it would give a view, this makes the copy."""

# ruff: noqa: PLW0108 - The lambdas give the parameters the names of attributes.

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional as F

_ALIKE = """abs sign square relu floor ceil trunc negative sin cos tan arcsin arccos arctan sinh
    cosh arcsinh arccosh arctanh tanh sigmoid exp log expm1 log1p log2 log10 reciprocal sqrt rsqrt
    erf erfinv zeros_like ones_like logical_not"""
_PAIRS = ("maximum", "minimum", "hypot")
_BINARY = {
    "add": torch.add,
    "plus": torch.add,
    "sub": torch.sub,
    "minus": torch.sub,
    "mul": torch.mul,
    "div": torch.div,
    "mod": torch.remainder,
    "power": torch.pow,
    "equal": torch.eq,
    "not_equal": torch.ne,
    "greater": torch.gt,
    "greater_equal": torch.ge,
    "lesser": torch.lt,
    "lesser_equal": torch.le,
}
_ACTIVATIONS = {
    "relu": F.relu,
    "sigmoid": F.sigmoid,
    "tanh": F.tanh,
    "softrelu": F.softplus,
    "softsign": F.softsign,
    "leaky": lambda x: F.leaky_relu(x, 0.25),
    "elu": lambda x: F.elu(x, 0.25),
    "selu": F.selu,
    "gelu": F.gelu,
    "prelu": F.prelu,
}


def _convolution(x: Any, w: Any, b: Any, stride: Any = 1, pad: Any = 0, **rest: Any) -> Any:
    convolve = getattr(F, f"conv{x.ndim - 2}d")
    return convolve(x, w, b, stride, pad, groups=rest.get("num_group", 1))


def _pooling(
    x: Any, pool_type: str, kernel: Any, stride: Any = 1, pad: Any = 0, **rest: Any
) -> Any:
    if rest.get("global_pool"):
        return F.adaptive_avg_pool2d(x, 1)
    if pool_type == "lp":
        return F.lp_pool2d(x, rest["p_value"], kernel, stride)
    return getattr(F, f"{pool_type}_pool{x.ndim - 2}d")(x, kernel, stride, pad)


def _recurrent(x: Any, flat: Any, *states: Any, mode: str, state_size: int, **_: Any) -> Any:
    rows = len(flat) // (x.shape[2] + state_size + 2)
    wx, wh, bx, bh = flat.split([rows * x.shape[2], rows * state_size, rows, rows])
    weights = [wx.view(rows, -1), wh.view(rows, -1), bx, bh]
    state = states if mode == "lstm" else states[0]
    return getattr(torch, mode)(x, state, weights, True, 1, 0.0, x.requires_grad, False, False)[0]


def _ctc(x: Any, labels: Any) -> Any:
    lengths = [x.shape[0]] * x.shape[1], [labels.shape[1]] * x.shape[1]
    return F.ctc_loss(x.log_softmax(2), labels, *lengths, reduction="none")


def _slice(x: Any, begin: Any, end: Any, step: Any = None) -> Any:
    return x[tuple(map(slice, begin, end, step or [1] * len(end)))].contiguous()


def _reduction(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, axis=None: function(x) if axis is None else function(x, axis)


def _with_scalar(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, scalar: function(x, scalar)


_EQUIVALENTS: dict[str, Callable[..., Any]] = {
    **{name: getattr(torch, name) for name in _ALIKE.split()},
    **{f"{kind}_{n}": f for n, f in _BINARY.items() for kind in ("broadcast", "elemwise", "")},
    **{f"_{name}_scalar": _with_scalar(function) for name, function in _BINARY.items()},
    **{f"{kind}_{n}": getattr(torch, n) for n in _PAIRS for kind in ("broadcast", "")},
    **{name: _reduction(getattr(torch, name)) for name in ("sum", "mean", "prod", "nansum")},
    **{name: _reduction(getattr(torch, name)) for name in ("argmax", "argmin")},
    "max": _reduction(torch.amax),
    "min": _reduction(torch.amin),
    "norm": lambda x, ord=2, axis=None: torch.linalg.vector_norm(x, ord, axis),
    "moments": lambda x, axes: torch.var_mean(x, axes, correction=0)[::-1],
    "_np_cumsum": lambda x, axis: x.cumsum(axis),
    "gammaln": torch.lgamma,
    "softsign": F.softsign,
    "clip": lambda x, a_min, a_max: x.clamp(a_min, a_max),
    "where": lambda condition, x, y: torch.where(condition.bool(), x, y),
    "Cast": lambda x, dtype: x.to(getattr(torch, dtype)),
    "Activation": lambda x, act_type: _ACTIVATIONS[act_type](x),
    "LeakyReLU": lambda *inputs, act_type: _ACTIVATIONS[act_type](*inputs),
    "sort": lambda x, axis: x.sort(axis).values,
    "argsort": lambda x, axis: x.argsort(axis),
    "topk": lambda x, k, ret_typ="": x.topk(k) if ret_typ else x.topk(k).indices,
    "Concat": lambda *inputs, dim: torch.cat(inputs, dim),
    "stack": lambda *inputs, axis: torch.stack(inputs, axis),
    "SliceChannel": lambda x, num_outputs, axis, **_: [
        part.contiguous() for part in x.chunk(num_outputs, axis)
    ],
    "slice": _slice,
    "slice_axis": lambda x, axis, begin, end: x.narrow(axis, begin, end - begin).contiguous(),
    "tile": lambda x, reps: x.tile(reps),
    "repeat": lambda x, repeats, axis: x.repeat_interleave(repeats, axis),
    "reverse": lambda x, axis: x.flip(axis),
    "Pad": lambda x, mode, pad_width: F.pad(x, pad_width[4:], mode.replace("edge", "replicate")),
    "transpose": lambda x, axes=(1, 0): x.permute(axes).contiguous(),
    "SwapAxis": lambda x, dim1, dim2: x.transpose(dim1, dim2).contiguous(),
    "broadcast_to": lambda x, shape: x.expand(shape).contiguous(),
    "take": lambda x, at, axis=0: x.index_select(axis, at.ravel()),
    "Embedding": lambda at, weight, **_: F.embedding(at, weight),
    "pick": lambda x, at: x.gather(1, at[:, None]),
    "one_hot": lambda at, depth: F.one_hot(at, depth),
    "gather_nd": lambda x, at: x[tuple(at)],
    "dot": lambda a, b, transpose_b=False: a @ (b.T if transpose_b else b),
    "batch_dot": lambda a, b, transpose_b: a @ b.mT,
    "FullyConnected": lambda x, w, b, **_: F.linear(x, w, b),
    "Convolution": _convolution,
    "Deconvolution": lambda x, w, stride, pad, **_: F.conv_transpose2d(x, w, None, stride, pad),
    "Pooling": _pooling,
    "im2col": lambda x, kernel, pad: F.unfold(x, kernel, padding=pad),
    "col2im": lambda x, output_size, kernel, pad: F.fold(x, output_size, kernel, padding=pad),
    "BatchNorm": lambda x, gamma, beta, mean, var, **_: F.batch_norm(
        x, mean, var, gamma, beta, x.requires_grad, eps=1e-3
    ),
    "LayerNorm": lambda x, gamma, beta: F.layer_norm(x, gamma.shape, gamma, beta),
    "InstanceNorm": lambda x, gamma, beta: F.instance_norm(x, weight=gamma, bias=beta, eps=1e-3),
    "LRN": lambda x, nsize: F.local_response_norm(x, nsize, k=2),
    "softmax": lambda x, axis=-1: x.softmax(axis),
    "log_softmax": lambda x: x.log_softmax(-1),
    "Dropout": F.dropout,
    "CTCLoss": _ctc,
    "RNN": _recurrent,
    "_random_uniform": lambda shape: torch.rand(shape),
    "_random_normal": lambda shape: torch.randn(shape),
    "_random_randint": lambda low, high, shape: torch.randint(low, high, shape, dtype=torch.int32),
    "_sample_multinomial": lambda x, shape=1: torch.multinomial(x, shape, replacement=True),
    "_linalg_gemm2": torch.matmul,
    "_linalg_inverse": torch.linalg.inv,
    "_linalg_det": torch.linalg.det,
    "_linalg_potrf": torch.linalg.cholesky,
    "BilinearSampler": lambda x, grid: F.grid_sample(x, grid.movedim(1, 3), align_corners=True),
    "_contrib_BilinearResize2D": lambda x, height, width: F.interpolate(
        x, (height, width), mode="bilinear", align_corners=True
    ),
    "_contrib_AdaptiveAvgPooling2D": F.adaptive_avg_pool2d,
}


def equivalent(case: Any) -> Callable[..., Any] | None:
    """Return a function that takes the case's inputs and attributes, if there is one."""
    return _EQUIVALENTS.get(case.operator)
