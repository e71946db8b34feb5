"""DLPack both ways, with NumPy and PyTorch: shared memory, and who keeps it alive."""

import gc
import weakref

import numpy as np
import pytest

from mxfront import nd
from mxfront._core.dtypes import DTYPES


@pytest.fixture(params=["numpy", "torch"])
def library(request):
    return pytest.importorskip(request.param)


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_export_shares_memory_and_outlives_the_array(library, dtype):
    x = nd.zeros((3, 4), dtype=dtype)
    other = library.from_dlpack(x[1:])
    other[0, 2] = True
    assert x[1, 2].item() == 1
    x[2] = 1
    del x
    nd.ones((3, 4), dtype=dtype)  # It would reuse freed memory.
    assert other.tolist() == [[0, 0, 1, 0], [1, 1, 1, 1]]


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_import_shares_memory_and_outlives_its_source(library, dtype):
    other = library.asarray(np.zeros((2, 2), dtype), copy=True)
    x = nd.from_dlpack(other)
    assert (x.dtype, x._storage.borrowed) == (dtype, True)
    x[0] = 1
    other[1, 1] = True
    assert other.tolist() == [[1, 1], [0, 1]]
    del other
    gc.collect()
    assert x.tolist() == [[1, 1], [0, 1]]


def test_each_side_lets_go(library):
    source = np.zeros(3)
    watched, x = weakref.ref(source), nd.from_dlpack(source)
    del source
    other = library.from_dlpack(x)
    storage = x._storage
    assert storage.exports == 1
    del x, other
    assert storage.exports == 0
    del storage
    assert watched() is None


@pytest.mark.parametrize("export", [nd.to_dlpack_for_read, nd.NDArray.to_dlpack_for_write])
def test_mxnets_capsules_are_writable_and_serve_once(export):
    x = nd.zeros(2)
    capsule = export(x)
    nd.from_dlpack(capsule)[0] = 5
    assert x.tolist() == [5, 0]
    with pytest.raises(ValueError, match=r"(?i)capsule"):
        nd.from_dlpack(capsule)
    export(x)  # An unused capsule is released too.
    assert x._storage.exports == 0


def test_pytorch_takes_and_gives_mxnets_capsules():
    torch = pytest.importorskip("torch")
    x = nd.zeros(2)
    tensor = torch.from_dlpack(x.to_dlpack_for_write())
    nd.from_dlpack(torch.utils.dlpack.to_dlpack(tensor))[1] = 3
    assert x.tolist() == tensor.tolist() == [0, 3]


def test_memory_that_cannot_be_shared_is_copied_or_refused():
    frozen = np.arange(4.0)
    frozen.flags.writeable = False
    for source in (frozen, np.arange(6.0).reshape(2, 3).T):
        x = nd.from_dlpack(source)
        assert x.tolist() == source.tolist()
        assert not np.shares_memory(x, source)
        with pytest.raises(BufferError):
            nd.from_dlpack(source, copy=False)


def test_the_protocols_options():
    x = nd.ones(2)
    assert x.__dlpack_device__() == (1, 0)
    assert "dltensor_versioned" in repr(x.__dlpack__(max_version=(1, 0)))
    assert not np.shares_memory(np.from_dlpack(x, copy=True), x)
    with pytest.raises(BufferError):
        x.__dlpack__(dl_device=(2, 0))
    with pytest.raises(KeyError, match="int16"):
        nd.from_dlpack(np.zeros(2, np.int16))
