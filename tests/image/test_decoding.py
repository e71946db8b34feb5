"""Pictures as cameras and broken transfers leave them, in every reader, and many channels."""

import struct
from pathlib import Path

import cv2
import numpy as np
import pytest

import mxfront as mx
from mxfront._cli._files import read_image
from tests.io.samples import picture


def jpeg(*settings):
    return cv2.imencode(".jpg", picture(0, 24, 40), settings)[1].tobytes()


def decoded(content):
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]


def tagged(content, jfif):
    """Return a JPEG whose Exif tag says to turn it clockwise."""
    tiff = b"II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 6, 0)
    segment = b"\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff
    return content[: 20 if jfif else 2] + segment + content[20:]


def first(iterator):
    return iterator.next().data[0][0].transpose((1, 2, 0))


READERS = {
    "imdecode": lambda _: mx.image.imdecode(Path("d/c/a.jpg").read_bytes()),
    "imread": lambda _: mx.image.imread("d/c/a.jpg"),
    "folder": lambda _: mx.gluon.data.vision.ImageFolderDataset("d")[0][0],
    "dataset": lambda _: mx.gluon.data.vision.ImageRecordDataset("a.rec")[0][0],
    "ImageIter": lambda shape: first(mx.image.ImageIter(1, shape, path_imgrec="a.rec")),
    "ImageRecordIter": lambda shape: first(
        mx.io.ImageRecordIter(path_imgrec="a.rec", data_shape=shape, batch_size=1)
    ),
    "unpack_img": lambda _: mx.recordio.unpack_img(
        mx.recordio.MXRecordIO("a.rec", "r").read(), iscolor=1
    )[1][..., ::-1],
    "command": lambda _: read_image(Path("d/c/a.jpg"))[..., ::-1],
}


def store(content):
    Path("d/c").mkdir(parents=True)
    Path("d/c/a.jpg").write_bytes(content)
    with mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "w") as writer:
        writer.write_idx(0, mx.recordio.pack((0, 0, 0, 0), content))


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(("progressive", "missing"), [(0, 2), (0, 1), (1, 2)])
def test_a_jpeg_needs_no_end_marker(reader, progressive, missing):
    content = jpeg(cv2.IMWRITE_JPEG_PROGRESSIVE, progressive)
    store(content[:-missing])
    np.testing.assert_array_equal(READERS[reader]((3, 24, 40)), decoded(content))


@pytest.mark.parametrize("missing", [20, 300])
def test_missing_pixels_are_not_made_up(missing):
    with pytest.raises(mx.MXNetError, match="cut short"):
        mx.image.imdecode(jpeg()[:-missing])


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("jfif", [False, True])
def test_exif_turns_a_picture_where_it_does_in_mxnet(reader, jfif):
    store(tagged(jpeg(), jfif))
    turned = not jfif or reader in ("ImageRecordIter", "unpack_img", "command")
    expected = np.rot90(decoded(jpeg()), -turned)
    np.testing.assert_array_equal(READERS[reader]((3, *expected.shape[:2])), expected)


def test_what_only_has_a_pictures_name_is_left_out_of_a_folder():
    store(jpeg())
    Path("d/c/._a.jpg").write_bytes(b"\0\5\x16\7")
    Path("d/c/old.png").mkdir()
    with pytest.warns(UserWarning, match="left out"):
        assert len(mx.gluon.data.vision.ImageFolderDataset("d")) == 1


@pytest.mark.parametrize("channels", [5, 129, 600])
@pytest.mark.parametrize("interp", range(5))
def test_each_of_many_channels_is_resized_and_padded(channels, interp):
    data = picture(0, 9, 12, channels).astype(np.float32)
    planes = [cv2.resize(data[..., n], (5, 4), interpolation=interp) for n in range(channels)]
    resized = mx.image.imresize(mx.nd.array(data), 5, 4, interp=interp)
    np.testing.assert_allclose(resized.asnumpy(), np.dstack(planes), atol=1e-3)
    padded = mx.image.copyMakeBorder(mx.nd.array(data), 1, 0, 0, 2, value=3)
    expected = np.pad(data, [(1, 0), (0, 2), (0, 0)], constant_values=3)
    np.testing.assert_array_equal(padded.asnumpy(), expected)
