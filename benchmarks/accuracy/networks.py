"""Trained networks from the Hugging Face hub, as symbols with their parameters."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import mxfront as mx

Model = tuple[Any, dict[str, Any], dict[str, Any]]
sym: Any = mx.sym


def downloaded(repository: str, file: str) -> str:
    """Return the path of one of a model's files."""
    return str(import_module("huggingface_hub").hf_hub_download(repository, file))


class _Layers:
    """Makes layers of the weights that a repository has under PyTorch's names."""

    def __init__(self, repository: str) -> None:
        path = downloaded(repository, "model.safetensors")
        self.values = import_module("safetensors.numpy").load_file(path)

    def has(self, name: str) -> bool:
        return f"{name}.weight" in self.values

    def of(self, name: str, *roles: str) -> list[Any]:
        names = [f"{name}.{role}" for role in roles or ("weight", "bias")]
        return [sym.var(x, shape=self.values[x].shape) for x in names if x in self.values]

    def convolution(self, x: Any, name: str, norm: str = "", stride: int = 1) -> Any:
        filters, channels, side, _ = self.values[f"{name}.weight"].shape
        window = {"kernel": (side, side), "stride": (stride, stride), "pad": (side // 2,) * 2}
        sizes = {"num_filter": filters, "num_group": filters if channels == 1 else 1}
        weights = self.of(name)
        x = sym.Convolution(x, *weights, **window, **sizes, no_bias=len(weights) == 1, name=name)
        vectors = self.of(norm, "weight", "bias", "running_mean", "running_var")
        return sym.BatchNorm(x, *vectors, eps=1e-5, fix_gamma=False, name=norm) if norm else x

    def dense(self, x: Any, name: str) -> Any:
        units = len(self.values[f"{name}.weight"])
        return sym.FullyConnected(x, *self.of(name), num_hidden=units, flatten=False, name=name)

    def model(self, symbol: Any) -> Model:
        args, aux = (
            {name: mx.nd.array(self.values[name]) for name in names if name in self.values}
            for names in (symbol.list_arguments(), symbol.list_auxiliary_states())
        )
        return symbol, args, aux


def _mean(x: Any) -> Any:
    return sym.Pooling(x, global_pool=True, pool_type="avg")


def resnet(repository: str) -> Model:
    """A ResNet of any depth."""
    layers = _Layers(repository)
    x = layers.convolution(sym.var("data"), "conv1", "bn1", 2).relu()
    x = sym.Pooling(x, kernel=(3, 3), stride=(2, 2), pad=(1, 1))
    depth = 2 + layers.has("layer1.0.conv3")
    for stage, number in ((i, j) for i in range(1, 5) for j in range(40)):
        if layers.has(f"{(name := f'layer{stage}.{number}')}.conv1"):
            y, stride = x, 1 + (stage > 1 and not number)
            for i in range(1, depth + 1):
                step = stride if i == depth - 1 else 1
                y = layers.convolution(y, f"{name}.conv{i}", f"{name}.bn{i}", step)
                y = y if i == depth else y.relu()
            if layers.has(f"{name}.downsample.0"):
                x = layers.convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            x = (y + x).relu()
    return layers.model(layers.dense(_mean(x).flatten(), "fc"))


def _gate(x: Any) -> Any:
    return (x + 3).clip(0, 6) / 6


def _inverted(layers: _Layers, x: Any, name: str, stride: int, curve: Callable[..., Any]) -> Any:
    expands = layers.has(f"{name}.conv_pwl")
    y = curve(layers.convolution(x, f"{name}.conv_pw", f"{name}.bn1")) if expands else x
    y = curve(layers.convolution(y, f"{name}.conv_dw", f"{name}.bn{1 + expands}", stride))
    if layers.has(f"{name}.se.conv_reduce"):
        narrow = layers.convolution(_mean(y), f"{name}.se.conv_reduce").relu()
        y = sym.broadcast_mul(y, _gate(layers.convolution(narrow, f"{name}.se.conv_expand")))
    y = layers.convolution(y, f"{name}.conv_pw{'l' * expands}", f"{name}.bn{2 + expands}")
    return y if name.endswith(".0") else y + x


def _stages(layers: _Layers, x: Any, strides: str, curves: list[Callable[..., Any]]) -> Any:
    for stage, number in ((i, j) for i in range(len(strides)) for j in range(9)):
        if layers.has(f"{(name := f'blocks.{stage}.{number}')}.conv_dw"):
            x = _inverted(layers, x, name, 1 if number else int(strides[stage]), curves[stage])
    return x


def mobilenet_v2(repository: str) -> Model:
    """MobileNet v2, which clips at 6."""
    layers, curve = _Layers(repository), lambda x: x.clip(0, 6)
    x = curve(layers.convolution(sym.var("data"), "conv_stem", "bn1", 2))
    x = curve(layers.convolution(_stages(layers, x, "1222121", [curve] * 7), "conv_head", "bn2"))
    return layers.model(layers.dense(_mean(x).flatten(), "classifier"))


def mobilenet_v3(repository: str) -> Model:
    """The small MobileNet v3, with hard swish and gates for its channels."""
    layers, curve = _Layers(repository), lambda x: x * _gate(x)
    x = curve(layers.convolution(sym.var("data"), "conv_stem", "bn1", 2))
    x = _stages(layers, x, "22212", [sym.relu] * 2 + [curve] * 3)
    x = _mean(curve(layers.convolution(x, "blocks.5.0.conv", "blocks.5.0.bn1")))
    x = curve(layers.convolution(x, "conv_head"))
    return layers.model(layers.dense(x.flatten(), "classifier"))


def distilbert(repository: str) -> Model:
    """DistilBERT with a classifier, on tokens that are padded with 0."""
    layers, tokens = _Layers(repository), sym.var("data")

    def normalized(x: Any, name: str) -> Any:
        return sym.LayerNorm(x, *layers.of(name), eps=1e-12)

    def heads(x: Any) -> Any:
        return x.reshape((0, 0, 12, -1)).transpose((0, 2, 1, 3))

    words, places = (f"distilbert.embeddings.{kind}_embeddings" for kind in ("word", "position"))
    x = sym.Embedding(tokens, *layers.of(words), *layers.values[f"{words}.weight"].shape)
    x = sym.broadcast_add(x, sym.slice_like(layers.of(places)[0].expand_dims(0), x, axes=1))
    x = normalized(x, "distilbert.embeddings.LayerNorm")
    mask = (tokens == 0).reshape((0, 1, 1, -1)) * -1e4
    for name in (f"distilbert.transformer.layer.{i}" for i in range(6)):
        q, k, v = (heads(layers.dense(x, f"{name}.attention.{each}_lin")) for each in "qkv")
        scores = sym.broadcast_add(sym.batch_dot(q, k, transpose_b=True) / 8, mask).softmax()
        y = sym.batch_dot(scores, v).transpose((0, 2, 1, 3)).reshape((0, 0, -1))
        x = normalized(layers.dense(y, f"{name}.attention.out_lin") + x, f"{name}.sa_layer_norm")
        y = sym.LeakyReLU(layers.dense(x, f"{name}.ffn.lin1"), act_type="gelu")
        x = normalized(layers.dense(y, f"{name}.ffn.lin2") + x, f"{name}.output_layer_norm")
    first = layers.dense(x.slice_axis(1, 0, 1).flatten(), "pre_classifier").relu()
    return layers.model(layers.dense(first, "classifier"))
