"""Train a small convolutional network with BatchNorm in Gluon, on batches of 28 x 28 pictures."""

import numpy as np

import mxfront as mx
from mxfront.gluon import nn

UPDATES, BATCH, CLASSES = 400, 32, 10


def network() -> nn.HybridSequential:
    layers = nn.HybridSequential()
    for filters in (16, 32):
        layers.add(nn.Conv2D(filters, 3, padding=1, use_bias=False), nn.BatchNorm())
        layers.add(nn.Activation("relu"), nn.MaxPool2D())
    layers.add(nn.Dense(CLASSES))
    return layers


def main() -> None:
    mx.random.seed(0)
    model, criterion = network(), mx.gluon.loss.SoftmaxCrossEntropyLoss()
    model.initialize(mx.init.Xavier())
    model.hybridize()
    settings = {"learning_rate": 0.001, "momentum": 0.9}
    trainer = mx.gluon.Trainer(model.collect_params(), "sgd", settings)

    generator = np.random.default_rng(0)
    patterns = generator.normal(size=(CLASSES, 1, 28, 28))
    for _ in range(UPDATES):
        labels = generator.integers(CLASSES, size=BATCH)
        pictures = mx.nd.array(generator.normal(patterns[labels]))
        with mx.autograd.record():
            losses = criterion(model(pictures), mx.nd.array(labels))
        losses.backward()
        trainer.step(BATCH)
    print(f"last loss {losses.mean().asscalar():.3f}")


if __name__ == "__main__":
    main()
