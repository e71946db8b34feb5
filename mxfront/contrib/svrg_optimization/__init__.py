"""Training a symbol by stochastic variance-reduced gradients."""

from mxfront.contrib.svrg_optimization import svrg_module

__all__ = ["svrg_module"]
