"""PyTorch's job."""

import itertools
from types import ModuleType
from typing import Any

# Making an optimizer imports this. It is part of the library, and no growth of the job's memory.
import torch._dynamo  # noqa: F401

from benchmarks.models import seeded
from benchmarks.models.jobs import Work, torch_networks


def train(library: ModuleType, variant: str, task: str) -> Work:
    network, setup = getattr(torch_networks, task)(), seeded.TASKS[task]
    shapes = [(name, tuple(each.shape)) for name, each in network.named_parameters()]
    for parameter, value in zip(network.parameters(), seeded.weights(shapes), strict=True):
        parameter.data = library.from_numpy(value)
    batches = [tuple(map(library.from_numpy, each)) for each in seeded.batches(task)]
    formats = {4: library.channels_last, 5: library.channels_last_3d}
    if variant and (layout := formats.get(len(setup.data))):
        network.to(memory_format=layout)
        batches = [(data.contiguous(memory_format=layout), labels) for data, labels in batches]
    if setup.optimizer == "adam":
        optimizer = library.optim.Adam(network.parameters(), lr=setup.rate, fused=True)
    else:
        optimizer = library.optim.SGD(
            network.parameters(),
            lr=setup.rate,
            momentum=seeded.MOMENTUM,
            weight_decay=seeded.WEIGHT_DECAY,
            fused=True,
        )

    def forward(data: Any, labels: Any) -> tuple[Any, Any]:
        losses = library.nn.functional.cross_entropy(network(data), labels, reduction="none")
        return losses.mean(), losses.detach()

    if variant == "compiled":
        forward = library.compile(forward)
    stream = itertools.cycle(batches)

    def step() -> list[Any]:
        optimizer.zero_grad()
        loss, losses = forward(*next(stream))
        loss.backward()
        optimizer.step()
        return [losses]

    return Work(
        step, lambda each: each.reshape(len(each), -1).mean(1).numpy(), seeded.CHECKED_STEPS
    )
