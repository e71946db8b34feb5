"""For each Cython module: the workloads that must justify it, and its benchmark."""

from pathlib import Path
from typing import NamedTuple

from benchmarks.contenders import ROOT

PAGE = ROOT / "docs" / "accelerators.md"
COMPILED = ROOT / "mxfront" / "_cy"
WORKLOADS = {file.stem: file for file in sorted(Path(ROOT, "benchmarks/workloads").glob("*.py"))}


class Entry(NamedTuple):
    """Names in `benchmarks/workloads` and `benchmarks/groups`."""

    workloads: tuple[str, ...]
    benchmark: str
    rounds: int | None = None  # A small gain needs many, to stand out from a machine's noise.


ENTRIES = {
    "array": Entry(("eager_rnn",), "arrays", rounds=14),
    "indexing": Entry(("data_preparation", "beam_search"), "arrays"),
    "dispatch": Entry(("eager_rnn",), "arrays"),
    "attributes": Entry(("graph_surgery",), "graph", rounds=24),
    "traversal": Entry(("graph_surgery",), "graph"),
    "vm": Entry(("rnn_serving", "checkpoint_inference"), "executor"),
    "kernels": Entry(("picture_inference", "convnet_training"), "layers"),
    "numeric": Entry(("numpy_simulation",), "arrays_api"),
}
