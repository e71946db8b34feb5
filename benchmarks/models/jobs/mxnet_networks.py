"""The networks in Gluon. Each takes the `gluon` of the library that is to run it."""

import math
from types import ModuleType
from typing import Any

from benchmarks.models import seeded


def _stack(gluon: ModuleType, *layers: Any) -> Any:
    network = gluon.nn.HybridSequential()
    network.add(*layers)
    return network


def _normalised(gluon: ModuleType, convolution: Any) -> Any:
    return _stack(gluon, convolution, gluon.nn.BatchNorm(), gluon.nn.Activation("relu"))


def _mean(gluon: ModuleType, axis: int) -> Any:
    return gluon.nn.HybridLambda(lambda F, states: F.mean(states, axis=axis))


def tiny(gluon: ModuleType) -> Any:
    dense = gluon.nn.Dense
    return _stack(gluon, dense(64, "relu"), dense(64, "relu"), dense(10))


def mlp(gluon: ModuleType) -> Any:
    dense = gluon.nn.Dense
    return _stack(gluon, dense(256, "relu"), dense(128, "relu"), dense(10))


def lenet(gluon: ModuleType) -> Any:
    nn = gluon.nn
    return _stack(
        gluon,
        *(nn.Conv2D(20, 5, activation="relu"), nn.MaxPool2D()),
        *(nn.Conv2D(50, 5, activation="relu"), nn.MaxPool2D()),
        *(nn.Dense(500, "relu"), nn.Dense(10)),
    )


def lstm(gluon: ModuleType) -> Any:
    return _stack(
        gluon,
        gluon.nn.Embedding(seeded.VOCABULARY, seeded.UNITS),
        gluon.rnn.LSTM(seeded.UNITS, num_layers=2, input_size=seeded.UNITS),
        gluon.nn.HybridLambda(lambda F, states: F.reshape(states, shape=(-1, seeded.UNITS))),
        gluon.nn.Dense(seeded.VOCABULARY),
    )


def gru(gluon: ModuleType) -> Any:
    return _stack(
        gluon,
        gluon.nn.Embedding(seeded.VOCABULARY, 128),
        gluon.rnn.GRU(256, num_layers=2, bidirectional=True, input_size=128),
        _mean(gluon, axis=0),
        gluon.nn.Dense(10),
    )


def thumbnails(gluon: ModuleType) -> Any:
    return gluon.model_zoo.vision.resnet18_v1(classes=10, thumbnail=True)


def resnet18(gluon: ModuleType) -> Any:
    return gluon.model_zoo.vision.resnet18_v1()


def mobilenetv2(gluon: ModuleType) -> Any:
    return gluon.model_zoo.vision.mobilenet_v2_1_0()


def video(gluon: ModuleType, *, reshaping: bool = False) -> Any:
    nn, network = gluon.nn, _stack(gluon)

    class Reshaping(gluon.HybridBlock):
        """MXNet's BatchNorm fails backwards on three spatial axes, so this merges two."""

        def __init__(self) -> None:
            super().__init__()
            self.norm = nn.BatchNorm()

        def hybrid_forward(self, F: Any, data: Any) -> Any:
            return F.reshape_like(self.norm(data.reshape((0, 0, -3, 0))), data)

    for width, window in seeded.VIDEO_STAGES:
        network.add(nn.Conv3D(width, 3, padding=1, use_bias=False))
        network.add(Reshaping() if reshaping else nn.BatchNorm())
        network.add(nn.Activation("relu"), nn.MaxPool3D(window))
    network.add(nn.GlobalAvgPool3D(), nn.Dense(10))
    return network


def unet(gluon: ModuleType) -> Any:
    nn = gluon.nn

    def twice(width: int) -> Any:
        layers = (nn.Conv2D(width, 3, padding=1, use_bias=False) for _ in range(2))
        return _stack(gluon, *(_normalised(gluon, each) for each in layers))

    class Level(gluon.HybridBlock):
        def __init__(self, width: int, *deeper: int) -> None:
            super().__init__()
            self.down = twice(width)
            self.below = _stack(
                gluon,
                nn.MaxPool2D(),
                Level(*deeper) if deeper[1:] else twice(*deeper),
                nn.Conv2DTranspose(width, 2, strides=2),
            )
            self.up = twice(width)

        def hybrid_forward(self, F: Any, data: Any) -> Any:
            skipped = self.down(data)
            return self.up(F.concat(skipped, self.below(skipped), dim=1))

    return _stack(gluon, Level(*seeded.UNET_WIDTHS), nn.Conv2D(10, 1))


def transformer(gluon: ModuleType) -> Any:
    nn, (layers, units, heads, length) = gluon.nn, seeded.TRANSFORMER

    class Positions(gluon.HybridBlock):
        def __init__(self) -> None:
            super().__init__()
            self.table = self.params.get("weight", shape=(1, length, units))

        def hybrid_forward(self, F: Any, data: Any, table: Any) -> Any:
            return F.broadcast_add(data, F.slice_like(table, data, axes=(1,)))

    class Encoder(gluon.HybridBlock):
        def __init__(self) -> None:
            super().__init__()
            self.project = nn.Dense(3 * units, flatten=False)
            self.merge = nn.Dense(units, flatten=False)
            self.feed = _stack(
                gluon, nn.Dense(4 * units, flatten=False), nn.GELU(), nn.Dense(units, flatten=False)
            )
            self.first, self.second = nn.LayerNorm(), nn.LayerNorm()

        def hybrid_forward(self, F: Any, data: Any) -> Any:
            query, key, value = (
                each.reshape((0, 0, heads, -1)).transpose((0, 2, 1, 3)).reshape((-3, 0, 0))
                for each in F.split(self.project(data), num_outputs=3, axis=-1)
            )
            scores = F.batch_dot(query / math.sqrt(units // heads), key, transpose_b=True)
            mixed = F.batch_dot(F.softmax(scores), value).reshape((-4, -1, heads, 0, 0))
            data = self.first(data + self.merge(mixed.transpose((0, 2, 1, 3)).reshape((0, 0, -1))))
            return self.second(data + self.feed(data))

    return _stack(
        gluon,
        *(nn.Embedding(seeded.VOCABULARY, units), Positions()),
        *(Encoder() for _ in range(layers)),
        *(_mean(gluon, axis=1), nn.Dense(10)),
    )


def efficientnet_b0(gluon: ModuleType) -> Any:
    nn = gluon.nn

    def layer(width: int, size: int = 1, stride: int = 1, groups: int = 1) -> list[Any]:
        convolution = nn.Conv2D(width, size, stride, size // 2, groups=groups, use_bias=False)
        return [convolution, nn.BatchNorm(), nn.Swish()]

    class Inverted(gluon.HybridBlock):
        def __init__(self, inputs: int, outputs: int, growth: int, size: int, stride: int) -> None:
            super().__init__()
            wide, self.residual = inputs * growth, stride == 1 and inputs == outputs
            expansion = layer(wide) if growth > 1 else []
            self.expand = _stack(gluon, *expansion, *layer(wide, size, stride, wide))
            self.excite = _stack(
                gluon,
                *(nn.GlobalAvgPool2D(), nn.Conv2D(inputs // 4, 1), nn.Swish()),
                nn.Conv2D(wide, 1, activation="sigmoid"),
            )
            self.project = _stack(gluon, *layer(outputs)[:-1])

        def hybrid_forward(self, F: Any, data: Any) -> Any:
            wide = self.expand(data)
            narrow = self.project(F.broadcast_mul(wide, self.excite(wide)))
            return narrow + data if self.residual else narrow

    network, inputs = _stack(gluon, *layer(32, 3, 2)), 32
    for outputs, repeats, growth, size, stride in (
        *((16, 1, 1, 3, 1), (24, 2, 6, 3, 2), (40, 2, 6, 5, 2), (80, 3, 6, 3, 2)),
        *((112, 3, 6, 5, 1), (192, 4, 6, 5, 2), (320, 1, 6, 3, 1)),
    ):
        for repeat in range(repeats):
            network.add(Inverted(inputs, outputs, growth, size, 1 if repeat else stride))
            inputs = outputs
    network.add(*layer(1280), nn.GlobalAvgPool2D(), nn.Dense(1000))
    return network
