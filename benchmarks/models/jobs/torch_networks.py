"""The networks of `mxnet_networks` in PyTorch, with their parameters in the same order."""

import itertools

import torch
from torch import Tensor, nn

from benchmarks.models import seeded


class _States(nn.Module):
    """The states of a recurrent network's last layer."""

    def __init__(self, recurrent: nn.Module) -> None:
        super().__init__()
        self.recurrent = recurrent

    def forward(self, data: Tensor) -> Tensor:
        return self.recurrent(data)[0]


class _Mean(nn.Module):
    def __init__(self, axis: int) -> None:
        super().__init__()
        self.axis = axis

    def forward(self, data: Tensor) -> Tensor:
        return data.mean(self.axis)


class _Positions(nn.Module):
    def __init__(self, length: int, units: int) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.empty(1, length, units))

    def forward(self, data: Tensor) -> Tensor:
        return data + self.table


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.body = nn.Sequential(
            _normalised(inputs, outputs, 3, stride),
            nn.ReLU(inplace=True),
            _normalised(outputs, outputs, 3),
        )
        self.shortcut = _normalised(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, data: Tensor) -> Tensor:
        return self.body(data).add_(self.shortcut(data)).relu_()


class _Inverted(nn.Module):
    def __init__(self, inputs: int, outputs: int, growth: int, stride: int) -> None:
        super().__init__()
        wide, self.residual = inputs * growth, stride == 1 and inputs == outputs
        self.body = nn.Sequential(
            *(_normalised(inputs, wide, 1), nn.ReLU6(inplace=True)),
            *(_normalised(wide, wide, 3, stride, groups=wide), nn.ReLU6(inplace=True)),
            _normalised(wide, outputs, 1),
        )

    def forward(self, data: Tensor) -> Tensor:
        return self.body(data).add_(data) if self.residual else self.body(data)


class _Level(nn.Module):
    def __init__(self, inputs: int, width: int, *deeper: int) -> None:
        super().__init__()
        self.down = _twice(inputs, width)
        self.below = nn.Sequential(
            nn.MaxPool2d(2),
            (_Level if deeper[1:] else _twice)(width, *deeper),
            nn.ConvTranspose2d(deeper[0], width, 2, stride=2),
        )
        self.up = _twice(2 * width, width)

    def forward(self, data: Tensor) -> Tensor:
        skipped = self.down(data)
        return self.up(torch.cat([skipped, self.below(skipped)], dim=1))


def _normalised(
    inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


def _twice(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        *(_normalised(inputs, outputs, 3), nn.ReLU(inplace=True)),
        *(_normalised(outputs, outputs, 3), nn.ReLU(inplace=True)),
    )


def _perceptron(*widths: int) -> nn.Module:
    layers = [(nn.Linear(*pair), nn.ReLU(inplace=True)) for pair in itertools.pairwise(widths)]
    return nn.Sequential(*itertools.chain(*layers))[:-1]


def _resnet18(classes: int, *stem: nn.Module) -> nn.Module:
    widths = (64, 64, 64, 128, 128, 256, 256, 512, 512)
    return nn.Sequential(
        *stem,
        *itertools.starmap(_Residual, itertools.pairwise(widths)),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, classes)),
    )


def tiny() -> nn.Module:
    return _perceptron(32, 64, 64, 10)


def mlp() -> nn.Module:
    return _perceptron(784, 256, 128, 10)


def lenet() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 20, 5), nn.ReLU(inplace=True), nn.MaxPool2d(2)),
        *(nn.Conv2d(20, 50, 5), nn.ReLU(inplace=True), nn.MaxPool2d(2)),
        *(nn.Flatten(), _perceptron(800, 500, 10)),
    )


def lstm() -> nn.Module:
    return nn.Sequential(
        nn.Embedding(seeded.VOCABULARY, seeded.UNITS),
        _States(nn.LSTM(seeded.UNITS, seeded.UNITS, num_layers=2)),
        *(nn.Flatten(0, 1), nn.Linear(seeded.UNITS, seeded.VOCABULARY)),
    )


def gru() -> nn.Module:
    return nn.Sequential(
        nn.Embedding(seeded.VOCABULARY, 128),
        _States(nn.GRU(128, 256, num_layers=2, bidirectional=True)),
        *(_Mean(axis=0), nn.Linear(512, 10)),
    )


def thumbnails() -> nn.Module:
    return _resnet18(10, nn.Conv2d(3, 64, 3, padding=1, bias=False))


def resnet18() -> nn.Module:
    return _resnet18(1000, _normalised(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1))


def mobilenetv2() -> nn.Module:
    network, inputs = nn.Sequential(_normalised(3, 32, 3, 2), nn.ReLU6(inplace=True)), 32
    for outputs, repeats, growth, stride in (
        *((16, 1, 1, 1), (24, 2, 6, 2), (32, 3, 6, 2), (64, 4, 6, 2)),
        *((96, 3, 6, 1), (160, 3, 6, 2), (320, 1, 6, 1)),
    ):
        for repeat in range(repeats):
            network.append(_Inverted(inputs, outputs, growth, 1 if repeat else stride))
            inputs = outputs
    head = (nn.AdaptiveAvgPool2d(1), nn.Conv2d(1280, 1000, 1, bias=False), nn.Flatten())
    return network.extend([_normalised(320, 1280, 1), nn.ReLU6(inplace=True), *head])


def video() -> nn.Module:
    network, inputs = nn.Sequential(), 3
    for width, window in seeded.VIDEO_STAGES:
        network.extend([nn.Conv3d(inputs, width, 3, padding=1, bias=False), nn.BatchNorm3d(width)])
        network.extend([nn.ReLU(inplace=True), nn.MaxPool3d(window)])
        inputs = width
    return network.extend([nn.AdaptiveAvgPool3d(1), nn.Flatten(), nn.Linear(inputs, 10)])


def unet() -> nn.Module:
    return nn.Sequential(_Level(3, *seeded.UNET_WIDTHS), nn.Conv2d(seeded.UNET_WIDTHS[0], 10, 1))


def transformer() -> nn.Module:
    layers, units, heads, length = seeded.TRANSFORMER
    settings = {"dropout": 0.0, "activation": "gelu", "batch_first": True}
    return nn.Sequential(
        *(nn.Embedding(seeded.VOCABULARY, units), _Positions(length, units)),
        *(nn.TransformerEncoderLayer(units, heads, 4 * units, **settings) for _ in range(layers)),
        *(_Mean(axis=1), nn.Linear(units, 10)),
    )
