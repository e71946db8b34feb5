"""`mx.test_utils` fetches and reads the examples' data, here from a local server."""

import bz2
import gzip
import hashlib
import os
import struct
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest

import mxfront as mx

IMAGES = np.random.RandomState(0).randint(0, 256, (4, 28, 28), np.uint8)
LABELS = np.arange(4, dtype=np.uint8)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """Yield a folder and its local address, which stands for Gluon's repository too."""
    served, here = tmp_path / "served", tmp_path / "here"
    mnist = served / "gluon/dataset/mnist"
    mnist.mkdir(parents=True)
    here.mkdir()
    published = mx.gluon.data.vision.MNIST
    for part in ("train", "test"):
        for key, array in ((f"_{part}_data", IMAGES), (f"_{part}_label", LABELS)):
            header = struct.pack(f">{1 + array.ndim}I", 2048 + array.ndim, *array.shape)
            name, content = getattr(published, key)[0], gzip.compress(header + array.tobytes())
            (mnist / name).write_bytes(content)
            monkeypatch.setattr(published, key, (name, hashlib.sha1(content).hexdigest()))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as local:
        address = f"http://127.0.0.1:{local.server_port}/"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("MXNET_GLUON_REPO", address)
        monkeypatch.chdir(here)
        thread = threading.Thread(target=local.serve_forever, args=(0.01,))
        thread.start()
        yield served, address
        local.shutdown()
        thread.join()


def test_mnist_as_arrays(site):
    mnist = mx.test_utils.get_mnist()
    for part in ("train", "test"):
        images, labels = mnist[f"{part}_data"], mnist[f"{part}_label"]
        np.testing.assert_array_equal(images, IMAGES[:, None].astype("float32") / 255, strict=True)
        np.testing.assert_array_equal(labels, LABELS.astype("int8"), strict=True)


@pytest.mark.parametrize("function", ["get_mnist", "get_mnist_ubyte"])
def test_a_file_with_another_checksum_is_not_kept(site, function):
    (site[0] / "gluon/dataset/mnist/train-images-idx3-ubyte.gz").write_bytes(gzip.compress(b"x"))
    with pytest.raises(UserWarning, match="has the SHA-1"):
        getattr(mx.test_utils, function)()
    assert not list(Path().rglob("*ubyte*"))


def test_a_cut_file_is_named(site):
    Path("t10k-labels-idx1-ubyte.gz").write_bytes(gzip.compress(struct.pack(">II", 2049, 9)))
    with pytest.raises(mx.MXNetError, match="t10k-labels"):
        mx.test_utils.get_mnist()


@pytest.mark.parametrize("shape", [(784,), (1, 28, 28)])
def test_mnist_as_iterators(site, shape):
    for iterator in mx.test_utils.get_mnist_iterator(4, shape):
        batch = next(iterator)
        assert batch.data[0].shape == (4, *shape)
        assert sorted(batch.label[0].asnumpy()) == list(LABELS)


def test_archives_are_unpacked_once(site):
    served, address = site
    (served / "a.bz2").write_bytes(bz2.compress(b"first"))
    with ZipFile(served / "b.zip", "w") as archive:
        archive.writestr("inner/b", "second")
    for _ in range(2):
        mx.test_utils.get_bz2_data("data", "a", address + "a.bz2", "a.bz2")
        mx.test_utils.get_zip_data("data", address + "b.zip", "inner/b")
        (served / "a.bz2").unlink(missing_ok=True)
    assert sorted(os.listdir("data")) == ["a", "b.zip", "inner"]
    assert [Path("data", name).read_text() for name in ("a", "inner/b")] == ["first", "second"]


def test_dummy_iterator_outlasts_its_source():
    dummy = mx.test_utils.DummyIter(mx.io.NDArrayIter(np.arange(4), np.arange(4), 2))
    assert [next(dummy).data[0].asnumpy().tolist() for _ in range(3)] == [[0, 1]] * 3
    assert (dummy.batch_size, dummy.provide_data[0].shape) == (2, (2,))
