"""The optimizer that MXNet keeps among its contributions."""

from mxfront import _pickling
from mxfront.optimizer._adaptive import GroupAdaGrad
from mxfront.optimizer._base import register

__all__ = ["GroupAdaGrad"]

register(GroupAdaGrad)

_pickling.publish(globals())
