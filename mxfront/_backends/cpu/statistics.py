"""Probability densities and histograms."""

import math
from typing import Any

import numpy as np

from mxfront._backends.cpu.declaring import native, replacing, tunes
from mxfront._ops import ordering
from mxfront._ops.kernels import kernel
from mxfront._ops.plan import Plan
from mxfront._ops.random import densities
from mxfront._ops.registry import Array, Function


@tunes(*densities.DENSITIES, densities._random_pdf_dirichlet)
def _(plan: Plan) -> Function:
    return replacing(plan, evaluated=native.densities)


def _counted(data: Array, count: int, limits: Any) -> tuple[Array, Array]:
    edges = np.histogram_bin_edges(np.empty(0), count, limits)
    return native.histogram(data, edges), edges


@kernel(ordering._histogram, device="cpu", dtypes=[np.int64])
def _(plan: Plan) -> Function | None:
    limits = plan.operation.attrs["range"] or (math.nan,)
    suits = plan.dtypes[0] is np.float32 and 1e-99 < limits[-1] - limits[0] < 1e99
    return replacing(plan, counted=_counted) if suits else None
