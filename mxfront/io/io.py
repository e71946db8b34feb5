"""The iterators, under MXNet's import path."""

from mxfront._core import pickling as _pickling
from mxfront.io._arrays import NDArrayIter as NDArrayIter
from mxfront.io._boxes import ImageDetRecordIter as ImageDetRecordIter
from mxfront.io._csv import CSVIter as CSVIter
from mxfront.io._csv import LibSVMIter as LibSVMIter
from mxfront.io._epochs import MXDataIter as MXDataIter
from mxfront.io._mnist import MNISTIter as MNISTIter
from mxfront.io._protocol import DataBatch as DataBatch
from mxfront.io._protocol import DataDesc as DataDesc
from mxfront.io._protocol import DataIter as DataIter
from mxfront.io._records import ImageRecordInt8Iter as ImageRecordInt8Iter
from mxfront.io._records import ImageRecordIter as ImageRecordIter
from mxfront.io._records import ImageRecordIter_v1 as ImageRecordIter_v1
from mxfront.io._records import ImageRecordUInt8Iter as ImageRecordUInt8Iter
from mxfront.io._records import ImageRecordUInt8Iter_v1 as ImageRecordUInt8Iter_v1
from mxfront.io._wrappers import PrefetchingIter as PrefetchingIter
from mxfront.io._wrappers import ResizeIter as ResizeIter

_pickling.publish(globals())
