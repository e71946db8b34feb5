"""Quantise trained models, and compare their answers with float32's on inputs that were held out.

    python -m benchmarks.accuracy [NAME ...] [--calibration naive entropy none]

| Column | Meaning |
|---|---|
| Layers | How many are quantised, of all convolutions and dense layers |
| Error | The root mean square of the outputs' change, over that of the outputs |
| Same | The share of decisions (top-1) that stay |
| Lost | Points of top-1 accuracy. With labels, as counted. Without them (~), as expected if the |
| | float model's own probabilities are right: a near tie that flips then costs little |
"""

import argparse
from typing import Any

import numpy as np

import mxfront as mx
from benchmarks.accuracy.cases import CALIBRATION, CASES, Case
from benchmarks.accuracy.inputs import Array
from benchmarks.accuracy.networks import Model

BATCH = 8


def outputs_of(model: Model, data: Array) -> list[Array]:
    """Return a model's outputs for a multiple of `BATCH` inputs."""
    symbol, args, aux = model
    executor = symbol.simple_bind(mx.cpu(), grad_req="null", data=(BATCH, *data.shape[1:]))
    executor.copy_params_from(args, aux, allow_extra_params=True)
    batches = np.split(data, len(data) // BATCH)
    found = [[x.asnumpy() for x in executor.forward(data=batch)] for batch in batches]
    return [np.concatenate(each) for each in zip(*found, strict=True)]


def scores(case: Case, expected: list[Array], **options: Any) -> list[str]:
    """Return the cells of the table's row for one way of quantising."""
    batches = np.split(case.data[:CALIBRATION], CALIBRATION // BATCH)
    data = None if options["calib_mode"] == "none" else batches
    model = mx.contrib.quantization.quantize_model(*case.model, calib_data=data, **options)
    nodes = [node for node in mx.graph.Graph(model[0]).nodes if node.op]
    layers = [node for node in nodes if node.op in ("Convolution", "FullyConnected")]
    count = sum(node.inputs[1].node.op is not None for node in layers)
    found = outputs_of(model, case.data[CALIBRATION:])
    before, after = (np.concatenate(list(map(np.ravel, each))) for each in (expected, found))
    chances = case.chances(expected)
    old, new = chances.argmax(-1), case.chances(found).argmax(-1)
    if case.labels is None:
        loss = chances.max(-1) - np.take_along_axis(chances, new[..., None], -1)[..., 0]
        lost = f"~{100 * loss.mean():.2f}"
    else:
        right = [np.mean(each == case.labels[CALIBRATION:]) * 100 for each in (old, new)]
        lost = f"{right[0] - right[1]:.2f} of {right[0]:.1f}"
    error = np.linalg.norm(after - before) / np.linalg.norm(before)
    return [f"{count} of {len(layers)}", f"{error:.1%}", f"{np.mean(old == new):.1%}", lost]


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(CASES)}")
    parser.add_argument("--calibration", nargs="+", default=["naive", "entropy"])
    parser.add_argument("--mode", default="smart", choices=["smart", "full"])
    options = parser.parse_args()
    print("| Model | Calibration | Layers | Error | Same | Lost |\n" + "|---" * 6 + "|")
    for name in options.names or CASES:
        try:
            case = CASES[name]()
        except (ImportError, OSError) as error:
            print(f"| {name} | not measured: {error} |")
            continue
        expected = outputs_of(case.model, case.data[CALIBRATION:])
        for mode in options.calibration:
            cells = scores(case, expected, calib_mode=mode, quantize_mode=options.mode)
            print("|", " | ".join([name, mode, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
