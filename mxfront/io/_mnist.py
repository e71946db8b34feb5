"""Batches from the IDX files in which MNIST is published."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mxfront._core.errors import MXNetError
from mxfront._formats import idx
from mxfront.io._epochs import InMemory, MXDataIter, Options, parse


@dataclass(kw_only=True)
class _MNISTOptions(Options):
    image: str = "./train-images-idx3-ubyte"
    label: str = "./train-labels-idx1-ubyte"
    batch_size: int = 128
    shuffle: bool = True
    flat: bool = False
    seed: int = 0
    num_parts: int = 1
    part_index: int = 0


def MNISTIter(**kwargs: Any) -> MXDataIter:
    """Return whole batches from the files `image` and `label`, with pixels divided by 256.

    A picture is (1, height, width), or one row if `flat`. `shuffle` picks one order, by `seed`,
    for all epochs. Only part `part_index` of `num_parts` is read.
    """
    options = parse(_MNISTOptions, "MNISTIter", kwargs)
    dtype = options.element("float32")
    options.require("part_index", 0 <= options.part_index < options.num_parts, "under num_parts")
    pictures, labels = idx.read(options.image, 3), idx.read(options.label, 1)
    if len(labels) != len(pictures):
        raise MXNetError(f"{options.label}: expected {len(pictures)} labels, got {len(labels)}")
    start, stop = (len(labels) * (options.part_index + end) // options.num_parts for end in (0, 1))
    count = stop - start
    options.require("batch_size", options.batch_size <= count, f"at most {count}")
    data = np.divide(pictures[start:stop, None], 256, dtype=dtype)
    rows = np.arange(count)
    if options.shuffle:
        np.random.default_rng(options.seed).shuffle(rows)
    source = InMemory(
        data.reshape(count, -1) if options.flat else data,
        labels[start:stop].astype(dtype),
        rows[: count - count % options.batch_size],
    )
    return MXDataIter(source, options, round_batch=False)
