"""The keys that inference fills."""

from typing import Any

import numpy as np

from mxfront._core.dtypes import name_of
from mxfront._ir.inference import infer_dtypes, infer_shapes, uses_numpy
from mxfront._ir.view.keys import DenseKey, Key, derived
from mxfront._ir.view.layouts import infer_layouts


def _shape_text(shape: tuple[int | None, ...]) -> str:
    return str(shape).replace("None", "?")


SHAPE: DenseKey[tuple[int | None, ...] | None] = derived(
    Key("shape", tuple[int | None, ...], "output", show=_shape_text),
    lambda graph: infer_shapes(graph._ir, graph._shapes, int(not uses_numpy(graph._ir))),
)
DTYPE: DenseKey[type[np.generic] | None] = derived(
    Key[Any]("dtype", type, "output", show=name_of),
    lambda graph: infer_dtypes(graph._ir, graph._dtypes),
)
LAYOUT: DenseKey[str | None] = derived(
    Key("layout", str, "output"), lambda graph: infer_layouts(graph._ir, graph[SHAPE])
)
