"""Load the digits checkpoint that MXNet trained, and classify its held-out images one by one."""

from pathlib import Path

import numpy as np

import mxfront as mx

DIGITS = Path(__file__).resolve().parents[2] / "examples" / "digits"
PASSES = 110


def main() -> None:
    symbol, weights, statistics = mx.model.load_checkpoint(str(DIGITS / "digits"), 20)
    model = symbol.simple_bind(mx.cpu(), grad_req="null", data=(1, 1, 8, 8))
    model.copy_params_from(weights, statistics)
    with np.load(DIGITS / "held_out.npz") as file:
        images, labels = mx.nd.array(file["data"]), file["labels"]

    right = 0
    for index, label in list(enumerate(labels)) * PASSES:
        (scores,) = model.forward(data=images[index : index + 1])
        right += scores.argmax(axis=1).asscalar() == label
    print(f"{right} of {PASSES * len(labels)} right")


if __name__ == "__main__":
    main()
