"""Probability densities."""

from mxfront._backends.cpu.declaring import native, replacing, tunes
from mxfront._ops.plan import Plan
from mxfront._ops.random import densities
from mxfront._ops.registry import Function


@tunes(*densities.DENSITIES, densities._random_pdf_dirichlet)
def _(plan: Plan) -> Function:
    return replacing(plan, evaluated=native.densities)
