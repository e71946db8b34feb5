"""Small, learnable stand-ins for the data sets of MXNet's examples, under the real files' names."""

import gzip
from pathlib import Path

import numpy as np


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def pictures(count, side, channels=1):
    """Each of ten classes is a coarse pattern of its own, under noise."""
    coarse = np.random.default_rng(0).integers(2, size=(10, 4, 4, channels))
    patterns = coarse.repeat(side // 4, 1).repeat(side // 4, 2) * 200
    random = np.random.default_rng(count)
    labels = random.integers(10, size=count)
    noise = random.integers(50, size=(count, side, side, channels))
    return (patterns[labels] + noise).astype(np.uint8), labels.astype(np.uint8)


def mnist(*folders, train=2000, test=200):
    for part, count in (("train", train), ("t10k", test)):
        images, labels = pictures(count, 28)
        for name, values in (("images-idx3", images[..., 0]), ("labels-idx1", labels)):
            header = np.array([0x800 + values.ndim, *values.shape], ">u4")
            content = header.tobytes() + values.tobytes()
            for folder in folders or ("data", ".", "home/.mxnet/datasets/mnist"):
                write(f"{folder}/{part}-{name}-ubyte", content)
                write(f"{folder}/{part}-{name}-ubyte.gz", gzip.compress(content, 1))


def few_digits():
    mnist(train=240, test=80)


def many_digits():
    """Enough for a program that learns slowly, and whose epochs are fixed."""
    mnist("data", train=40_000)


def cifar_records():
    from mxfront import recordio

    for name, count in (("cifar10_train", 320), ("cifar10_val", 64)):
        Path("data").mkdir(exist_ok=True)
        file = recordio.MXRecordIO(f"data/{name}.rec", "w")
        for number, (image, label) in enumerate(zip(*pictures(count, 32, 3), strict=True)):
            file.write(recordio.pack_img(recordio.IRHeader(0, float(label), number, 0), image))
        file.close()


def photographs():
    import cv2

    for part in ("train", "test"):
        for number, image in enumerate(pictures(2, 256, 3)[0]):
            path = f"home/.mxnet/datasets/BSDS500/images/{part}/{number}.jpg"
            write(path, cv2.imencode(".jpg", cv2.blur(image, (9, 9)))[1].tobytes())


def sentences(count, words=range(20)):
    """Each word is followed by the next of `words`."""
    random = np.random.default_rng(count)
    spans = zip(random.integers(len(words), size=count), random.integers(5, 9, count), strict=True)
    lines = ([words[(start + at) % len(words)] for at in range(size)] for start, size in spans)
    return "".join(" ".join(f"w{word}" for word in line) + "\n" for line in lines)


def corpus():
    for part, count in (("train", 1000), ("valid", 100), ("test", 100)):
        for name in (f"sherlockholmes.{part}.txt", f"wiki.{part}.tokens"):
            write(f"data/{name}", sentences(count))


def ratings():
    random = np.random.default_rng(0)
    for part, count in (("train", 400), ("test", 100)):
        pairs = random.integers(1, 20, (count, 2))
        write(f"ml-10M100K/r1.{part}", "".join(f"{a}::{b}::{a % 2 + 1}::0\n" for a, b in pairs))
    write("ml-10m.zip", b"")


def boxes():
    """Records of a bright rectangle on black, with its box as the label."""
    from mxfront import recordio

    Path("data").mkdir(exist_ok=True)
    for name in ("train", "val"):
        file = recordio.MXRecordIO(f"data/{name}.rec", "w")
        for number in range(4):
            image, left = np.zeros((128, 128, 3), np.uint8), 16 * number
            image[32:96, left : left + 64] = 200
            label = [2, 6, 0, left / 128, 0.25, left / 128 + 0.5, 0.75, 0]
            file.write(recordio.pack_img(recordio.IRHeader(0, label, number, 0), image))
        file.close()
    Path("model").mkdir(exist_ok=True)


def voc():
    """Two annotated pictures, and random weights for the R-CNN of the working folder."""
    import cv2
    from symnet.symbol_resnet import get_resnet_test

    import mxfront as mx

    folder = "data/VOCdevkit/VOC2007"
    write(f"{folder}/ImageSets/Main/trainval.txt", "0\n1\n")
    for number, image in enumerate(pictures(2, 128, 3)[0]):
        write(f"{folder}/JPEGImages/{number}.jpg", cv2.imencode(".jpg", image)[1].tobytes())
        write(
            f"{folder}/Annotations/{number}.xml",
            "<annotation><size><height>128</height><width>128</width></size>"
            "<object><name>cat</name><difficult>0</difficult><bndbox><xmin>17</xmin><ymin>33</ymin>"
            "<xmax>80</xmax><ymax>96</ymax></bndbox></object></annotation>",
        )
    proposals, resnet50 = ((4,), (1,), 16, 9, 9, 0.7, 1), ((3, 4, 6, 3), (256, 512, 1024, 2048))
    net = get_resnet_test(*proposals, 21, 16, (14, 14), 1, *resnet50)
    module = mx.mod.Module(net, ["data", "im_info"], None)
    module.bind([("data", (1, 3, 128, 128)), ("im_info", (1, 3))], for_training=False)
    mx.random.seed(0)
    module.init_params(mx.init.Normal(0.01))
    module.save_params("start.params")
