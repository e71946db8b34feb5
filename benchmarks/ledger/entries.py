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


ENTRIES = {
    "array": Entry(("eager_rnn",), "arrays"),
    "indexing": Entry(("data_preparation", "beam_search"), "arrays"),
    "dispatch": Entry(("eager_rnn",), "arrays"),
    "attributes": Entry(("graph_surgery",), "graph"),
    "traversal": Entry(("graph_surgery",), "graph"),
    "vm": Entry(("rnn_serving", "checkpoint_inference"), "executor"),
    "kernels": Entry(("picture_inference", "convnet_training"), "layers"),
}
