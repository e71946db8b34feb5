"""Image datasets, on generated files. Downloads come from a server on the loopback address."""

import gzip
import hashlib
import io
import os
import runpy
import struct
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import cv2
import numpy as np
import pytest

import mxfront as mx
from mxfront.gluon.data import DataLoader, vision

PIXELS = np.random.RandomState(0).randint(0, 256, (4, 32, 32, 3)).astype(np.uint8)


@pytest.fixture
def publish(monkeypatch):
    """Serve files as the Gluon repository. Publishing one returns its name and checksum."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = files.pop(self.path)  # A second request would be a needless download.
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    def add(namespace, name, content):
        files[f"/gluon/dataset/{namespace}/{name}"] = content
        return name, hashlib.sha1(content).hexdigest()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("MXNET_GLUON_REPO", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield add
        server.shutdown()


@pytest.mark.parametrize(
    ("kind", "namespace"), [(vision.MNIST, "mnist"), (vision.FashionMNIST, "fashion-mnist")]
)
def test_idx_sets(kind, namespace, publish, monkeypatch, tmp_path):
    grey = PIXELS[:, :28, :28, :1]
    images = gzip.compress(struct.pack(">4I", 0x803, 4, 28, 28) + grey.tobytes())
    labels = gzip.compress(struct.pack(">2I4B", 0x801, 4, 9, 8, 7, 6))
    monkeypatch.setattr(kind, "_test_data", publish(namespace, "images.gz", images))
    monkeypatch.setattr(kind, "_test_label", publish(namespace, "labels.gz", labels))
    image, label = kind(tmp_path / "new", train=False)[1]
    np.testing.assert_array_equal(image.asnumpy(), grey[1], strict=True)
    assert (label, label.dtype) == (8, np.int32)
    assert list(kind(tmp_path / "new", False, lambda _, label: label)) == [9, 8, 7, 6]


@pytest.mark.parametrize(
    ("kind", "options", "labels", "expected"),
    [
        (vision.CIFAR10, {}, b"\3", 3),
        (vision.CIFAR100, {}, b"\3\x40", 3),
        (vision.CIFAR100, {"fine_label": True}, b"\3\x40", 64),
    ],
)
def test_archived_sets(kind, options, labels, expected, publish, monkeypatch, tmp_path):
    rows = b"".join(labels + image.transpose(2, 0, 1).tobytes() for image in PIXELS)
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for name in ("../stray.bin", "folder/rows.bin"):
            member = tarfile.TarInfo(name)
            member.size = len(rows)
            tar.addfile(member, io.BytesIO(rows))
    published = publish(kind.__name__.lower(), "all.tar.gz", archive.getvalue())
    monkeypatch.setattr(kind, "_archive_file", published)
    monkeypatch.setattr(kind, "_train_data", [("rows.bin", hashlib.sha1(rows).hexdigest())])
    root = tmp_path / "root"
    for _ in range(2):
        dataset = kind(root, **options)
        np.testing.assert_array_equal(dataset[2][0].asnumpy(), PIXELS[2], strict=True)
        assert (len(dataset), dataset[2][1]) == (4, expected)
        (root / "rows.bin").write_bytes(b"damaged, and so unpacked again")
    assert {path.name for path in tmp_path.rglob("*")} == {"root", "all.tar.gz", "rows.bin"}


def png(rgb):
    return cv2.imencode(".png", rgb[..., ::-1])[1].tobytes()


def test_image_folder(tmp_path):
    contents = {"dog/1.PNG": png(PIXELS[0]), "cat/2.png": b"broken", "cat/notes.txt": b""}
    for name, content in contents.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    with pytest.warns(UserWarning, match="notes.txt"):
        dataset = vision.ImageFolderDataset(tmp_path)
    assert (dataset.synsets, len(dataset), dataset[1][1]) == (["cat", "dog"], 2, 1)
    np.testing.assert_array_equal(dataset[1][0].asnumpy(), PIXELS[0])
    with pytest.raises(mx.MXNetError, match=r"2\.png"):
        dataset[0]


@pytest.mark.parametrize("thread_pool", [False, True])
def test_image_records(tmp_path, thread_pool):
    with mx.recordio.MXIndexedRecordIO(tmp_path / "a.idx", tmp_path / "a.rec", "w") as writer:
        for key, encoded in enumerate([*map(png, PIXELS), b"broken"]):
            writer.write_idx(10 - key, mx.recordio.pack((0, key, 0, 0), encoded))
    dataset = vision.ImageRecordDataset(tmp_path / "a.rec")
    epoch = iter(DataLoader(dataset, 2, num_workers=3, thread_pool=thread_pool))
    for start in (0, 2):
        images, labels = next(epoch)
        np.testing.assert_array_equal(images.asnumpy(), PIXELS[start : start + 2])
        assert labels.asnumpy().tolist() == [start, start + 1]
    with pytest.raises(mx.MXNetError, match=r"a\.rec, record 4"):
        next(epoch)


def test_an_empty_mxnet_home_counts_as_unset(monkeypatch):
    monkeypatch.setenv("MXNET_HOME", "")
    fresh = runpy.run_path(mx.gluon.data.vision.datasets.__file__)
    assert fresh["_HOME"] == os.path.join(mx.base.data_dir_default(), "datasets")
