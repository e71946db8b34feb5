"""The jobs of mxfront and MXNet. They differ only in how a block is compiled."""

import itertools
import math
import os
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.models import seeded
from benchmarks.models.jobs import Work, int8_prefix, mxnet_networks


def infer(mx: ModuleType, variant: str, symbol: str, params: str, inputs: str) -> Work:
    block, arrays = _loaded(mx, symbol, params, inputs)
    return _forward(mx, variant, block, list(arrays.values()))


def int8(mx: ModuleType, variant: str, symbol: str, params: str, inputs: str) -> Work:
    """MXNet's variants are its modes of quantising. mxfront's files have been made already."""
    if variant == "float32":
        return infer(mx, "", symbol, params, inputs)
    prefix = int8_prefix(inputs, variant or "ours")
    if not os.path.exists(f"{prefix}-0000.params"):
        quantize(mx, symbol, params, inputs, prefix, quantize_mode=variant)
    return infer(mx, variant and "static", f"{prefix}-symbol.json", f"{prefix}-0000.params", inputs)


def quantize(
    mx: ModuleType, symbol: str, params: str, inputs: str, prefix: str, **options: str
) -> None:
    """Save a model in int8, calibrated on the ranges that its inputs give."""
    block, arrays = _loaded(mx, symbol, params, inputs)
    batches = mx.io.NDArrayIter(arrays, batch_size=len(next(iter(arrays.values()))))
    small = mx.contrib.quantization.quantize_net(
        block, calib_data=batches, calib_mode="naive", **options
    )
    small.hybridize()
    small(*arrays.values())  # Until it has run, MXNet exports no weights.
    small.export(prefix)


def _loaded(mx: ModuleType, symbol: str, params: str, inputs: str) -> tuple[Any, dict[str, Any]]:
    with np.load(inputs) as saved:
        arrays = {name: mx.nd.array(saved[name]) for name in saved.files}
    return mx.gluon.SymbolBlock.imports(symbol, list(arrays), params), arrays


def vary(mx: ModuleType, variant: str, task: str, training: bool) -> Work:
    network, shapes = getattr(mxnet_networks, task)(mx.gluon), seeded.new_shapes(task)
    pool = mx.nd.array(np.abs(seeded.noise((math.prod(map(max, seeded.RANGES[task])),))))

    def inputs() -> list[Any]:
        chosen = itertools.islice(shapes, seeded.SHAPES_A_CALL)
        return [pool[: math.prod(shape)].reshape(shape) for shape in chosen]

    network.initialize()
    network(inputs()[0])
    _seed(mx, network)
    network.hybridize(variant != "eager")

    def call() -> list[Any]:
        for data in inputs():
            with mx.autograd.record() if training else mx.autograd.pause():
                output = network(data)
            if training:
                output.backward()
        return [output]

    for _ in range(seeded.CALLS_BEFORE):
        call()
    return Work(call, mx.nd.NDArray.asnumpy)


def chain(mx: ModuleType, variant: str, size: int) -> Work:
    block = mx.gluon.nn.HybridLambda(
        lambda F, x, y: F.relu(F.tanh(F.sqrt(F.abs(x * y + 0.5)) * 2 - y))
    )
    inputs = [mx.nd.array(seeded.noise((size,), seed)) for seed in range(2)]
    return _forward(mx, variant, block, inputs)


def train(mx: ModuleType, variant: str, task: str) -> Work:
    batches = [(mx.nd.array(x), mx.nd.array(y)) for x, y in seeded.batches(task)]
    options = {"reshaping": True} if variant == "reshaping" else {}
    network, setup = getattr(mxnet_networks, task)(mx.gluon, **options), seeded.TASKS[task]
    criterion = mx.gluon.loss.SoftmaxCrossEntropyLoss(axis=1 if setup.labels[1:] else -1)
    network.initialize()
    for block in (network, criterion):
        _compile(block, variant, [])
    network.infer_shape(batches[0][0])
    _seed(mx, network)
    settings = {"learning_rate": setup.rate}
    if setup.optimizer == "sgd":
        settings |= {"momentum": seeded.MOMENTUM, "wd": seeded.WEIGHT_DECAY}
    trainer = mx.gluon.Trainer(network.collect_params(), setup.optimizer, settings)
    stream = itertools.cycle(batches)

    def step() -> list[Any]:
        data, labels = next(stream)
        with mx.autograd.record():
            losses = criterion(network(data), labels)
        losses.backward()
        trainer.step(len(labels))
        mx.nd.waitall()
        return [losses]

    return Work(step, mx.nd.NDArray.asnumpy, seeded.CHECKED_STEPS)


def _seed(mx: ModuleType, network: Any) -> None:
    learned = [each for each in network.collect_params().values() if each.grad_req != "null"]
    values = seeded.weights([(each.name, each.shape) for each in learned])
    for parameter, value in zip(learned, values, strict=True):
        parameter.set_data(mx.nd.array(value))


def _forward(mx: ModuleType, variant: str, block: Any, inputs: list[Any]) -> Work:
    _compile(block, variant, inputs)

    def call() -> list[Any]:
        outputs = block(*inputs)
        mx.nd.waitall()
        return list(outputs) if isinstance(outputs, list | tuple) else [outputs]

    return Work(call, mx.nd.NDArray.asnumpy)


def _compile(block: Any, variant: str, inputs: list[Any]) -> None:
    static = {"static_alloc": True, "static_shape": True} if variant else {}
    if variant in ("MKLDNN", "onnxruntime"):
        block.optimize_for(*inputs, backend=variant, **static)
    else:
        block.hybridize(**static)
