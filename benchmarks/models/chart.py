"""The chart of the sections that have MXNet in them: everyone's speed, with MXNet's as 1."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks.contenders import CYTHON, MXNET, ONNX_RUNTIME, OPENVINO, PYTORCH, TORCH_COMPILE
from benchmarks.results import Results

_COLOURS = {
    CYTHON.name: "#17406b",
    ONNX_RUNTIME.name: "#8fb0d4",
    OPENVINO.name: "#9cc5a1",
    PYTORCH.name: "#d9b38c",
    TORCH_COMPILE.name: "#a8794a",
}
_BAR = 0.28


def draw(sections: Mapping[str, Results], file: Path) -> None:
    """Draw a panel for each title. Every row must have a figure for MXNet."""
    import matplotlib as mpl  # Only `make bench-models` installs it.
    from matplotlib.figure import Figure

    heights = [len(results.figures) for results in sections.values()]
    figure = Figure(figsize=(8, 1.6 + 0.46 * sum(heights)), layout="constrained")
    panels = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)
    legend = {}
    for axes, (title, results) in zip(panels[:, 0], sections.items(), strict=True):
        for place, cells in enumerate(results.figures.values()):
            names = [name for name in _COLOURS if name in cells]
            for rank, name in enumerate(names):
                middle = place + _BAR * (rank - (len(names) - 1) / 2)
                speed = cells[MXNET.name] / cells[name]
                bar = axes.barh(middle, speed, _BAR, color=_COLOURS[name])
                axes.bar_label(bar, fmt="%.2f", padding=2, fontsize=8)
                legend[CYTHON.package if name == CYTHON.name else name] = bar
        legend[MXNET.name] = axes.axvline(1, color="#b3451e", linestyle="--", linewidth=1)
        axes.set_yticks(range(len(results.figures)), list(results.figures))
        axes.set_ylim(len(results.figures) - 0.5, -0.5)
        axes.set_title(title, loc="left", fontsize=11)
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("Speed-up over MXNet")
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=3, frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "models"}):
        figure.savefig(file, metadata={"Date": None})
