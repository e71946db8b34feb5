"""The iterators, under MXNet's import path."""

from typing import Any, NoReturn

from mxfront._core import pickling as _pickling
from mxfront._core.errors import MXNetError
from mxfront.io._arrays import NDArrayIter
from mxfront.io._boxes import ImageDetRecordIter
from mxfront.io._csv import CSVIter
from mxfront.io._epochs import MXDataIter
from mxfront.io._mnist import MNISTIter
from mxfront.io._protocol import DataBatch, DataDesc, DataIter
from mxfront.io._records import (
    ImageRecordInt8Iter,
    ImageRecordIter,
    ImageRecordIter_v1,
    ImageRecordUInt8Iter,
    ImageRecordUInt8Iter_v1,
)
from mxfront.io._wrappers import PrefetchingIter, ResizeIter

__all__ = [
    "CSVIter",
    "DataBatch",
    "DataDesc",
    "DataIter",
    "ImageDetRecordIter",
    "ImageRecordInt8Iter",
    "ImageRecordIter",
    "ImageRecordIter_v1",
    "ImageRecordUInt8Iter",
    "ImageRecordUInt8Iter_v1",
    "LibSVMIter",
    "MNISTIter",
    "MXDataIter",
    "NDArrayIter",
    "PrefetchingIter",
    "ResizeIter",
]


def LibSVMIter(**kwargs: Any) -> NoReturn:
    """Refuse: its batches would be sparse."""
    raise MXNetError("LibSVMIter gives sparse batches, and sparse storage is not supported")


_pickling.publish(globals())
