"""One step of an optimizer: `Trainer.step`, beside PyTorch's with `fused=True`.

SGD has momentum and weight decay. The gradients are the same at every step, and only the step is
timed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest

from benchmarks.contenders import CYTHON, MXNET, PYTORCH, Contender
from benchmarks.measure import Measure
from benchmarks.results import Group, faster_than

GROUP = Group(
    "Optimizers",
    contenders=(CYTHON, MXNET, PYTORCH),
    targets=(faster_than(PYTORCH, 1), faster_than(MXNET, 1)),
    passes=2,
)

# The sizes of a weight and its bias, and the number of such layers.
_LAYERS = [(2_048, 64, 3), (16_384, 128, 80), (589_824, 256, 20)]
_RATE, _MOMENTUM, _DECAY = 0.01, 0.9, 1e-4
_ROUNDS = 20

Step = tuple[Callable[[Any], object], Callable[[], object], Any]  # With its set-up, and a weight.


def _in_gluon(mx: Any, name: str, sizes: list[int]) -> Step:
    parameters = [mx.gluon.Parameter(f"p{i}", shape=(size,)) for i, size in enumerate(sizes)]
    for each in parameters:
        each.initialize(mx.init.One())
    options = {"momentum": _MOMENTUM, "wd": _DECAY} if name == "SGD" else {}
    trainer = mx.gluon.Trainer(parameters, name, {"learning_rate": _RATE, **options})

    def backward() -> None:
        with mx.autograd.record():
            sums = [each.data().sum() for each in parameters]
        mx.autograd.backward(sums)

    return lambda _: trainer.step(1), backward, parameters[0].data()


def _in_torch(torch: Any, name: str, sizes: list[int]) -> Step:
    parameters = [torch.ones(size, requires_grad=True) for size in sizes]
    options = {"momentum": _MOMENTUM, "weight_decay": _DECAY} if name == "SGD" else {}
    optimizer = getattr(torch.optim, name)(parameters, _RATE, fused=True, **options)

    def backward() -> None:
        optimizer.zero_grad()
        torch.autograd.backward([each.sum() for each in parameters])

    return lambda _: optimizer.step(), backward, parameters[0].detach()


@pytest.mark.parametrize(("weight", "bias", "layers"), _LAYERS)
@pytest.mark.parametrize("name", ["SGD", "Adam"])
def bench_step(
    contender: Contender, measure: Measure, name: str, weight: int, bias: int, layers: int
) -> None:
    sizes = [weight, bias] * layers
    make = _in_torch if contender.api == "torch" else _in_gluon
    step, backward, first = make(contender.module, name, sizes)
    measure.call(f"{name}, {sum(sizes):,} weights in {len(sizes)} arrays", step, backward, _ROUNDS)
    expected, move = 1.0, 0.0
    for _ in range(_ROUNDS):
        move = _MOMENTUM * move + 1 + _DECAY * expected if name == "SGD" else 1
        expected -= _RATE * move
    np.testing.assert_allclose(contender.to_numpy(first), expected, rtol=1e-3)
