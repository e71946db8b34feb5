"""Random nodes of ONNX, over attributes, opsets, dtypes and sizes.

Each function of `CASES` draws one. ONNX Runtime refuses some, and those are drawn again.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

CASES = {}
FLOATS = ("f4", "f4", "f8", "f2")
NUMBERS = (*FLOATS, "i4", "i8", "u1", "i1")


class Node(NamedTuple):
    op: str
    opset: int
    inputs: list  # NumPy arrays, or None.
    attrs: dict
    outputs: int = 1
    slack: float = 0  # By how much an element may differ, where rounding is not specified.


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def one(self, *choices):
        return choices[self.int(0, len(choices) - 1)]

    def int(self, low, high):
        return int(self.random.integers(low, high + 1))

    def ints(self, count, low, high):
        return [self.int(low, high) for _ in range(count)]

    def maybe(self, value):
        return self.one(value, None)

    def shape(self, low=1, high=4):
        return self.ints(self.int(low, high), 1, 4)

    def axis(self, rank):
        return self.int(-rank, rank - 1)

    def axes(self, rank, least=0):
        chosen = self.random.permutation(rank)[: self.int(least, rank)]
        return [int(axis) - self.one(0, rank) for axis in chosen]

    def array(self, shape, *dtypes, low=-4, high=4):
        dtype = np.dtype(self.one(*dtypes or ["f4"]))
        if dtype.kind == "f":
            return np.asarray(self.random.uniform(low / 2, high / 2, shape), dtype)
        low, high = (0, 1) if dtype.kind == "b" else (max(low, np.iinfo(dtype).min), high)
        return np.asarray(self.random.integers(low, high + 1, shape), dtype)

    def scales(self, shape=()):
        return np.asarray(self.random.uniform(0.01, 0.05, shape), "f4")

    def bytes(self, shape, dtype, most=255):
        return self.array(
            shape, dtype, low=-most // 2 + 1, high=most // 2 if dtype == "i1" else most
        )


def case(function):
    CASES[function.__name__] = function
    return function


def longs(values):
    return None if values is None else np.array(values, "i8")


@case
def reduction(d):
    names = "Sum Mean Prod Max Min L1 L2 SumSquare LogSum LogSumExp"
    op = "Reduce" + d.one(*names.split())
    opset, shape = d.one(11, 13, 18, 20), d.shape(0)
    x = d.array(shape, *(NUMBERS[:3] if "Log" in op else NUMBERS[:6]), low=1 if "Log" in op else -2)
    axes, attrs = d.axes(len(shape)) or None, {"keepdims": d.int(0, 1)}
    if opset < (13 if op == "ReduceSum" else 18):
        return Node(op, opset, [x], attrs | {"axes": axes})
    return Node(op, opset, [x, longs(axes)], attrs | {"noop_with_empty_axes": d.int(0, 1)})


@case
def ranks(d):
    shape, op = d.shape(), d.one("ArgMax", "ArgMin", "TopK", "Hardmax")
    x, attrs = d.array(shape, *NUMBERS).round(), {"axis": d.axis(len(shape))}
    if op == "TopK":
        k = longs([d.int(0, shape[attrs["axis"]])])
        return Node(op, 11, [x, k], attrs | {"largest": d.int(0, 1)}, 2)
    if op == "Hardmax":
        return Node(op, d.one(11, 13), [x], attrs)
    return Node(op, 13, [x], attrs | {"keepdims": d.int(0, 1), "select_last_index": d.int(0, 1)})


@case
def running(d):
    shape = d.shape()
    inputs = [d.array(shape, *NUMBERS[:6]), np.array(d.axis(len(shape)), d.one("i4", "i8"))]
    attrs = {"exclusive": d.int(0, 1), "reverse": d.int(0, 1)}
    return Node(*d.one(("CumSum", 11), ("CumSum", 14), ("CumProd", 26)), inputs, attrs)


@case
def elements(d):
    shape = d.shape()
    axis, x = d.axis(len(shape)), d.array(shape, *NUMBERS)
    part, size = [d.int(1, n) for n in shape], shape[axis]
    reduction = d.one("gather", "none", "add", "mul", "max", "min")
    if reduction != "none":
        part[axis] = d.int(0, 6)
    indices = d.array(part, "i4", "i8", low=-size, high=size - 1)
    if reduction == "gather":
        return Node("GatherElements", 13, [x, indices], {"axis": axis})
    indices = d.array(part).argsort(axis) - d.one(0, size) if reduction == "none" else indices
    inputs = [x, indices, d.array(part, x.dtype, low=-2, high=2)]
    return Node("ScatterElements", 18, inputs, {"axis": axis, "reduction": reduction})


@case
def tuples(d):
    shape, reduction = d.shape(), d.one("gather", "gather", "none", "add", "mul", "max", "min")
    batch = d.int(0, len(shape) - 1) if reduction == "gather" else 0
    x, count = d.array(shape, *NUMBERS), d.int(1, len(shape) - batch)
    outer = shape[:batch] + ([1] if reduction == "none" else d.shape(0, 2))
    sizes = shape[batch : batch + count]
    indices = np.stack([d.array(outer, "i8", low=-n, high=n - 1) for n in sizes], -1)
    if reduction == "gather":
        return Node("GatherND", 13, [x, indices], {"batch_dims": batch})
    updates = d.array(outer + shape[count:], x.dtype, low=-1, high=2)
    return Node("ScatterND", 18, [x, indices, updates], {"reduction": reduction})


@case
def searching(d):
    shape = d.shape()
    x, axis = d.array(shape, *NUMBERS, low=-1, high=2).round() + 0, d.maybe(d.axis(len(shape)))
    mask = d.array([d.int(1, x.size if axis is None else shape[axis])], "?")
    return d.one(
        Node("NonZero", 13, [x], {}),
        Node("Compress", 11, [x, mask], {"axis": axis}),
        Node("Unique", 11, [x], {"axis": axis, "sorted": d.int(0, 1)}, d.int(1, 4)),
    )


@case
def one_hot(d):
    shape, dtype = d.shape(0, 3), d.one("i8", "f4")
    inputs = [d.array(shape, dtype, low=-6, high=6), np.array([d.int(1, 5)], dtype)]
    values = d.array([2], "f4", "i8", "i4")
    return Node("OneHot", 11, [*inputs, values], {"axis": d.axis(len(shape) + 1)})


@case
def pad(d):
    shape, opset = d.shape(), d.one(10, 13, 19)
    x, mode = d.array(shape, *NUMBERS, "?"), d.one("constant", "edge", "reflect", "wrap")
    axes = d.maybe(d.axes(len(shape), 1)) if opset == 19 else None
    pads = d.ints(2 * len(axes or shape), d.one(0, -1), d.one(1, 3))
    if opset == 10:
        return Node("Pad", 10, [x], {"mode": mode, "pads": pads, "value": d.maybe(1.5)})
    inputs = [x, longs(pads), d.maybe(d.array(d.one([], [1]), x.dtype)), longs(axes)]
    return Node("Pad", opset, inputs, {"mode": mode})


@case
def rearranging(d):
    block, mode = d.int(1, 3), {"mode": d.one("DCR", "CRD")}
    n, c, h, w = d.ints(4, 1, 3)
    lengths, time = d.array([n], "i8", low=0, high=c), d.int(0, 1)
    sequences = d.array([n, c, h] if time else [c, n, h], *NUMBERS)
    return d.one(
        Node("DepthToSpace", 13, [d.array([n, c * block**2, h, w])], {"blocksize": block} | mode),
        Node("SpaceToDepth", 13, [d.array([n, c, h * block, w * block])], {"blocksize": block}),
        Node("Trilu", 14, [sequences, d.maybe(longs(d.int(-3, 3)))], {"upper": time}),
        Node("EyeLike", 9, [d.array([h, w])], {"k": d.int(-3, 3), "dtype": d.one(None, 7, 11)}),
        Node(
            "ReverseSequence", 10, [sequences, lengths], {"time_axis": time, "batch_axis": 1 - time}
        ),
    )


def _window(d, rank, dilates=True):
    kernel, auto_pad = (
        d.ints(rank, 1, 3),
        d.one(*["NOTSET"] * 4, "VALID", "SAME_UPPER", "SAME_LOWER"),
    )
    pads = [d.int(0, k - 1) for k in kernel * 2] if auto_pad == "NOTSET" else None
    # ONNX Runtime pads for "SAME" as if there were no dilation.
    dilations = d.maybe(d.ints(rank, 1, 2)) if dilates and "SAME" not in auto_pad else None
    steps = {"strides": d.maybe(d.ints(rank, 1, 3)), "dilations": dilations}
    if "SAME" in auto_pad:  # Nor does it keep to the specification where strides leave gaps.
        steps["strides"] = [d.int(1, k) for k in kernel]
    return {"kernel_shape": kernel, "auto_pad": auto_pad, "pads": d.one(pads, pads, None)} | steps


@case
def pooling(d):
    rank, kind, opset = d.int(1, 3), d.one("Max", "Average", "Lp"), d.one(11, 19, 22)
    x = d.array(d.ints(2, 1, 2) + d.ints(rank, 5, 8), *(NUMBERS if kind == "Max" else FLOATS))
    attrs = _window(d, rank, opset > 11 or kind == "Max")
    if attrs["auto_pad"] == "NOTSET" and (opset > 11 or kind != "Lp"):
        attrs["ceil_mode"] = d.int(0, 1)
    own = {"Max": "storage_order", "Average": "count_include_pad", "Lp": "p"}[kind]
    attrs[own] = d.int(0, 1) + (kind == "Lp") * d.int(1, 2)
    if kind == "Average" and attrs[own] and attrs.get("ceil_mode"):
        attrs["dilations"] = None  # We refuse those.
    return Node(f"{kind}Pool", opset, [x], attrs, d.int(1, 2) if kind == "Max" else 1)


@case
def global_pooling(d):
    kind, x = d.one("Max", "Average", "Lp"), d.array(d.shape(3, 6))
    return Node(f"Global{kind}Pool", 11, [x], {"p": d.int(1, 3)} if kind == "Lp" else {})


@case
def unpooling(d):
    x = d.array(d.ints(4, 2, 3))
    indices = d.random.permutation(x.size).reshape(x.shape)
    shape = d.maybe(longs([*x.shape[:2], 9, 8]))
    attrs = {"kernel_shape": [3, 3], "strides": d.ints(2, 1, 2), "pads": d.ints(4, 0, 1)}
    return Node("MaxUnpool", 11, [x, indices, shape], attrs)


@case
def transposed_convolution(d):
    rank, group, each = d.int(1, 3), d.int(1, 2), d.int(1, 2)
    attrs, x = _window(d, rank), d.array([2, 2 * group, *d.ints(rank, 2, 4)])
    strides = attrs["strides"] or [1] * rank
    attrs |= {"group": group, "output_padding": d.maybe([d.int(0, n - 1) for n in strides])}
    if not d.int(0, 3):
        attrs["output_shape"] = [
            n * s + d.int(-1, 1) for n, s in zip(x.shape[2:], strides, strict=True)
        ]
    weight = d.array([2 * group, each, *attrs["kernel_shape"]])
    return Node(
        "ConvTranspose", d.one(11, 22), [x, weight, d.maybe(d.array([each * group]))], attrs
    )


def _places(sizes, attrs):
    rank = len(sizes)
    pads, ones = attrs["pads"] or [0] * 2 * rank, [1] * rank
    steps = attrs["dilations"] or ones, attrs["strides"] or ones
    axes = zip(sizes, pads[:rank], pads[rank:], attrs["kernel_shape"], *steps, strict=True)
    return [(n + a + b - (k - 1) * gap - 1) // step + 1 for n, a, b, k, gap, step in axes]


@case
def columns(d):
    rank = d.one(2, 2, 3)
    attrs = _window(d, rank, rank == 2)  # ONNX Runtime misplaces dilated blocks of 3 axes.
    attrs, sizes = attrs | {"auto_pad": None}, d.ints(rank, 5, 7)
    kernel, places = attrs["kernel_shape"], _places(sizes, attrs)
    if rank == 3 or d.int(0, 1):
        inputs = [
            d.array([2, 2 * math.prod(kernel), math.prod(places)]),
            longs(sizes),
            longs(kernel),
        ]
        return Node("Col2Im", 18, inputs, attrs | {"kernel_shape": None})
    group, moving = d.ints(2, 1, 2)
    taps = moving * math.prod(kernel)
    inputs = [d.array([2, 4, *sizes]), d.array([2, 4 // group, *kernel])]
    inputs += [d.array([2, 2 * taps, *places]), d.maybe(d.array([2]))]
    inputs += [d.maybe(d.array([2, taps, *places]))]
    return Node("DeformConv", 19, inputs, attrs | {"group": group, "offset_group": moving})


@case
def normalization(d):
    x = d.array([2, 4, *d.ints(d.int(1, 3), 2, 4)])
    vectors, numbers = [d.array([4]), d.array([4])], {"alpha": 0.5, "beta": 0.6, "bias": 1.5}
    return d.one(
        Node("InstanceNormalization", d.one(6, 22), [x, *vectors], {"epsilon": 0.01}),
        Node("GroupNormalization", 21, [x, *vectors], {"num_groups": d.one(1, 2, 4)}),
        Node("LRN", 13, [x], {"size": d.int(1, 6)} | numbers),
        Node("LpNormalization", 13, [x.round()], {"axis": d.axis(x.ndim), "p": d.int(1, 2)}),
    )


@case
def resize(d):
    shape, opset = d.one([2, 2], [2, 2], [1], [1, 2, 3]) + d.ints(2, 1, 9), d.one(11, 13, 19)
    mode = d.one("nearest", "linear", "cubic")
    x = d.array(shape, *(("f4", "u1", "i4") if mode == "nearest" else ["f4"]))
    placings = [
        "half_pixel",
        "pytorch_half_pixel",
        "align_corners",
        "asymmetric",
        "tf_crop_and_resize",
    ]
    placing = d.one(
        *placings, *{11: ["tf_half_pixel_for_nn"], 13: [], 19: ["half_pixel_symmetric"]}[opset]
    )
    attrs = {"mode": mode, "coordinate_transformation_mode": placing, "extrapolation_value": 3.0}
    attrs["nearest_mode"] = d.one("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    if mode == "cubic":
        attrs |= {"cubic_coeff_a": d.one(-0.5, -0.75), "exclude_outside": d.int(0, 1)}
    kept, nothing = shape[:-2], np.zeros(0, "f4") if opset == 11 else None
    if opset == 19 and mode != "nearest" and placing != "tf_crop_and_resize":
        attrs["antialias"] = d.int(0, 1)
    if opset == 19 and d.int(0, 1):
        kept, attrs["axes"] = [], [len(shape) - n for n in d.one((1, 2), (2, 1))]
    roi = np.float32([*[0] * len(kept), *d.array([2]) / 5, *[1] * len(kept), *d.array([2]) / 5 + 1])
    if placing == "tf_crop_and_resize":  # ONNX Runtime does not crop an axis that keeps its size.
        old = [shape[axis] for axis in attrs.get("axes", (-2, -1))]
        sizes = longs(kept + [n + d.int(1, 3) if n < 3 else n + d.one(-2, 3) for n in old])
        return Node("Resize", opset, [x, roi, nothing, sizes], attrs)
    if d.int(0, 1):
        factors = [d.one(0.5, 0.7, 1, 1.5, 2, 2, 3) for _ in range(2)]
        scales = np.float32([1] * len(kept) + d.one(factors, factors[:1] * 2))
        return Node("Resize", opset, [x, roi, scales], attrs)
    if "axes" in attrs:
        attrs["keep_aspect_ratio_policy"] = d.one("stretch", "not_larger", "not_smaller")
    return Node("Resize", opset, [x, roi, nothing, longs(kept + d.ints(2, 1, 12))], attrs)


@case
def upsample(d):
    x, mode = d.array(d.ints(4, 2, 5)), {"mode": d.one("nearest", "linear")}
    scales = [1.0, 1.0, *(d.one(0.6, 1.0, 1.5, 2.0, 3.0) for _ in range(2))]
    return d.one(
        Node("Upsample", 7, [x], mode | {"scales": scales}),
        Node("Upsample", 9, [x, np.float32(scales)], mode),
        Node("Resize", 10, [x, np.float32(scales)], mode),
    )


@case
def grid_sample(d):
    rank, opset = d.one(2, 2, 3), d.one(16, 20)
    mode = d.one("nearest", *(("bilinear", "bicubic") if opset == 16 else ("linear", "cubic")))
    attrs = {"mode": mode, "padding_mode": d.one("zeros", "border", "reflection")}
    inputs = [
        d.array([2, 3, *d.ints(rank, 1, 5)]),
        d.array([2, *d.ints(rank, 1, 4), rank]) * d.one(0.5, 2),
    ]
    return Node("GridSample", opset, inputs, attrs | {"align_corners": d.int(0, 1)})


@case
def regions(d):
    x, corners = d.array([2, 3, 8, 9]), d.array([4, 2], low=-2, high=12)
    rois = np.hstack([corners, corners + d.array([4, 2], low=0, high=12)])
    images, scale = d.array([4], "i8", low=0, high=1), {"spatial_scale": d.one(0.5, 1.0)}
    if not d.int(0, 3):
        rows = np.hstack([images[:, None], rois], dtype="f4")
        return Node("MaxRoiPool", 11, [x, rows], scale | {"pooled_shape": d.ints(2, 1, 3)})
    attrs = {
        "output_height": d.int(1, 3),
        "output_width": d.int(1, 3),
        "sampling_ratio": d.int(0, 3),
    }
    if (opset := d.one(10, 16)) == 16:
        attrs["coordinate_transformation_mode"] = d.one("half_pixel", "output_half_pixel")
    return Node("RoiAlign", opset, [x, rois, images], attrs | scale)


@case
def suppression(d):
    batch, classes, count, centred = *d.ints(2, 1, 2), d.int(1, 20), d.int(0, 1)
    boxes, scores = d.array([batch, count, 4], low=0), d.array([batch, classes, count]).round(1)
    limits = [longs([d.int(0, 9)]), np.float32([d.one(0, 0.2, 0.5)]), d.maybe(np.float32([0.3]))]
    return Node("NonMaxSuppression", 11, [boxes, scores, *limits], {"center_point_box": centred})


@case
def recurrent(d):
    op, direction = d.one("RNN", "GRU", "LSTM"), d.one("forward", "reverse", "bidirectional")
    sides, gates = 1 + (direction == "bidirectional"), {"RNN": 1, "GRU": 3, "LSTM": 4}[op]
    steps, batch, width, size = d.ints(4, 1, 4)
    shapes = [steps, batch, width], [sides, gates * size, width], [sides, gates * size, size]
    inputs = [d.array(shape, low=-2, high=2) for shape in shapes]
    inputs += [d.maybe(d.array([sides, 2 * gates * size]))]
    inputs += [d.maybe(d.array([batch], "i4", low=1, high=steps))]
    inputs += [d.maybe(d.array([sides, batch, size])) for _ in range(1 + (op == "LSTM"))]
    attrs = {"direction": direction, "hidden_size": size}
    attrs["linear_before_reset"] = d.one(0, 1, 1) if op == "GRU" else None
    if not d.int(0, 2):
        names = "Relu Tanh Sigmoid Softsign Softplus LeakyRelu Elu Affine ScaledTanh HardSigmoid"
        chosen = [d.one(*names.split()) for _ in range(sides * (gates // 2 + 1))]
        numbers = {
            f"activation_{x}": d.array([6], low=0, high=2).tolist() for x in ("alpha", "beta")
        }
        attrs |= d.one({}, numbers | {"activations": chosen}) | {"clip": d.maybe(0.8)}
        if op == "LSTM":
            attrs["input_forget"] = d.int(0, 1)
            inputs += [d.maybe(d.array([sides, 3 * size]))]
    return Node(op, d.one(7, 14), inputs, attrs, d.int(1, 2 + (op == "LSTM")))


@case
def fourier(d):
    shape, inverse, onesided = d.ints(d.int(2, 3), 2, 4), d.int(0, 1), d.int(0, 1)
    parts, axis = 1 + inverse if onesided else d.int(1, 2), d.int(0, len(shape) - 1)
    # ONNX Runtime does not pad or cut half a spectrum as NumPy does.
    length = 2 * shape[axis] - d.int(1, 2) if inverse and onesided else d.int(1, 6)
    inputs = [d.array([*shape, parts], "f4", "f8"), d.maybe(longs(length))]
    attrs, size = {"inverse": inverse, "onesided": onesided}, d.int(2, 8)
    framing = [longs(d.int(1, 4)), *d.one([d.array([size])], [None, longs(size)])]
    edges = [np.array(hertz, "f4") for hertz in (d.int(0, 300), d.int(2000, 3900))]
    return d.one(
        Node("DFT", 17, inputs, attrs | {"axis": axis}),
        Node("DFT", 20, [*inputs, None if axis == len(shape) - 1 else longs(axis)], attrs),
        Node("STFT", 17, [d.array([2, 17, 1]), *framing], {"onesided": onesided}),
        Node("MelWeightMatrix", 17, [*map(longs, (size, d.int(8, 99), 8000)), *edges], {}),
    )


@case
def algebra(d):
    equation = d.one("ij,jk->ik", "bij,bkj->bik", "ii->i", "...i,...i", "ij", "i,j,k->kji", "ij->")
    terms, dtype = equation.partition("->")[0].replace("...", "ab").split(","), d.one(*NUMBERS[:6])
    factors = [d.array([3] * len(term), dtype) for term in terms]
    squares = d.array([*d.shape(0, 2), 3, 3])
    return d.one(
        Node("Einsum", 12, factors, {"equation": equation}), Node("Det", 11, [squares], {})
    )


@case
def conversion(d):
    shape, dtype = d.shape(0), d.one("u1", "i1", "i2", "u2")
    attrs, each = {}, d.one([], [1])
    if shape and d.int(0, 2):
        attrs["axis"] = axis = d.axis(len(shape))
        each = [shape[axis]]
        if d.int(0, 1):
            attrs["block_size"], each = 2, list(shape)
            each[axis] = (shape[axis] + 1) // 2
    numbers = [d.scales(each), d.maybe(d.bytes(each, dtype))]
    return d.one(
        Node("QuantizeLinear", 21, [d.array(shape) * 3, *numbers], attrs),
        Node("DequantizeLinear", 21, [d.bytes(shape, dtype), *numbers], attrs),
        Node("DynamicQuantizeLinear", 11, [np.asarray(d.array(shape) + d.one(0, 3, -3))], {}, 3),
    )


@case
def integer_layers(d):
    """The weights are small, since ONNX Runtime's sums of two products may saturate."""
    data, kind = d.one(("u1", "u1"), ("u1", "i1"), ("i1", "i1"))
    op, each = d.one("Conv", "MatMul"), d.one([], [4])
    attrs = _window(d, 2) | {"group": d.int(1, 2)} if op == "Conv" else {}
    x = d.bytes([2, 4, 5, 6], data)
    shape = [4, 4 // attrs["group"], *attrs["kernel_shape"]] if attrs else d.one([6, 4], [4, 6, 4])
    each = each if len(shape) != 3 else []
    w, zeros = d.bytes(shape, kind, 60), (d.bytes([], data), np.full(each, d.int(0, 3), kind))
    if d.int(0, 1):
        return Node(f"{op}Integer", 10, [x, w, *map(d.maybe, zeros)], attrs)
    inputs = [
        x,
        d.scales(),
        zeros[0],
        w,
        d.scales(each),
        zeros[1],
        d.scales() * 9,
        d.bytes([], data),
    ]
    bias = [d.maybe(d.array([4], "i4", low=-999, high=999))] if attrs else []
    return Node(f"QLinear{op}", 10, inputs + bias, attrs, slack=1)


def _microsoft(op, *args, **kwargs):
    return Node(f"com.microsoft.{op}", 1, *args, **kwargs)


@case
def fused(d):
    x, vector, weight = d.array([2, 3, 4]), partial(d.array, [4]), partial(d.array, [4, 4])
    name, numbers = d.one(("Relu", None), ("LeakyRelu", [0.1]), ("Clip", [0.0, 1.0]))
    layer = {"activation": name, "activation_params": numbers, "pads": d.ints(2, 0, 1)}
    turns = {key: d.int(0, 1) for key in ("transA", "transB")} | {"alpha": d.one(1.0, 0.5)}
    batches = {key: d.int(0, 1) for key in ("transBatchA", "transBatchB")}
    leaky = {"activation": "LeakyRelu", "activation_alpha": 0.2}
    skipping = [x, d.array(d.one(x.shape, x.shape[1:])), vector(), d.maybe(vector())]
    return d.one(
        _microsoft("FusedConv", [x, d.array([4, 3, 2]), d.maybe(vector())], layer),
        _microsoft("FusedGemm", [weight(), weight(), vector()], turns | leaky),
        _microsoft("FusedMatMul", [d.array([3, 3, 3]), d.array([3, 3, 3])], turns | batches),
        _microsoft(d.one("BiasGelu", "FastGelu"), [x, vector()], {}),
        _microsoft(d.one("Gelu", "FastGelu", "QuickGelu"), [x], {}),
        _microsoft("SkipLayerNormalization", [*skipping, d.maybe(vector())], {}, d.one(1, 4)),
        _microsoft("SkipSimplifiedLayerNormalization", skipping, {"epsilon": 0.1}, d.one(1, 4)),
        Node("SimplifiedLayerNormalization", 17, [x, vector()], {"epsilon": 0.1}, d.int(1, 2)),
    )


@case
def encoder(d):
    ids, mask = partial(d.array, [2, 3], "i4", low=0), np.int32([[1, 1, 0], [1, 1, 1]])
    if d.int(0, 1):
        segments, kinds = d.one((None, None), (ids(), d.array([5, 4])))
        tables = [d.array([5, 4]), d.array([5, 4]), kinds, d.array([4]), d.array([4])]
        inputs = [ids(), segments, *tables, d.maybe(mask), d.maybe(ids())]
        return _microsoft("EmbedLayerNormalization", inputs, {}, d.int(2, 3))
    sizes = d.one([4, 4, 4], [2, 2, 8])
    masks = d.one(None, mask, mask.sum(1, "i4"), np.tri(3, dtype="i4") * mask[:, None])
    inputs = [d.array([2, 3, 5]), d.array([5, 12]), d.array([12]), masks, None]
    attrs = {"num_heads": d.int(1, 2), "scale": d.maybe(0.3), "qkv_hidden_sizes": sizes}
    added = d.maybe(d.array([2, attrs["num_heads"], 3, 3]))
    return _microsoft("Attention", [*inputs, added], attrs)


@case
def between_conversions(d):
    dtype = d.one("u1", "i1")

    def operand(*shape):
        return [d.bytes(shape, dtype), d.scales(), d.bytes([], dtype)]

    x, out = operand(2, 3, 5, 6), [d.scales() * 2, d.bytes([], dtype)]
    window = _window(d, 2, False) | {"count_include_pad": d.int(0, 1)}
    shares = [np.float32(1 / 256), np.array(np.iinfo(dtype).min, dtype)]
    return d.one(
        _microsoft(d.one("QLinearAdd", "QLinearMul"), x + operand(3, 1, 6) + out, {}),
        _microsoft(d.one("QLinearSigmoid", "QLinearGlobalAveragePool"), x + out, {}),
        _microsoft("QLinearLeakyRelu", x + out, {"alpha": 0.2}),
        _microsoft("QLinearAveragePool", x + out, window),
        _microsoft("QLinearSoftmax", x + shares, {"axis": d.axis(4), "opset": d.one(11, 13)}),
        _microsoft("QLinearConcat", out + x + operand(2, 1, 5, 6), {"axis": 1}),
    )._replace(slack=1)


@case
def layers_on_bytes(d):
    if d.int(0, 1):
        each, mask = d.one([], [12]), d.maybe(np.array([[1, 1, 0], [1, 1, 1]], "i4"))
        factors = [d.bytes([2, 3, 4], "u1"), d.bytes([4, 12], "i1", 60), d.array([12])]
        rest = [d.scales() / 2, d.scales(each) / 2, mask, d.bytes([], "u1"), d.array(each, "i1")]
        return _microsoft("QAttention", factors + rest, {"num_heads": d.int(1, 2)})
    sides = d.int(1, 2)
    each = d.one([sides], [sides, 12])
    weights = [d.bytes([sides, size, 12], "i1", 60) for size in (4, 3)]
    facts = [x for _ in weights for x in (d.scales(each) / 2, np.zeros(each, "i1"))]
    states = [d.maybe(d.array([sides, 2, 3]) / 2) for _ in "hc"]
    bias, lengths = d.maybe(d.array([sides, 24])), d.maybe(d.array([2], "i4", low=1, high=5))
    inputs = [d.array([5, 2, 4]), *weights, bias, lengths, *states, d.maybe(d.array([sides, 9]))]
    attrs = {
        "hidden_size": 3,
        "direction": [d.one("forward", "reverse"), "bidirectional"][sides - 1],
    }
    return _microsoft("DynamicQuantizeLSTM", inputs + facts, attrs, 3)


@case
def integer_products(d):
    each, bits, depth = d.one([], [4]), d.one(4, 8), d.one(16, 40)
    a, b = [d.bytes([4, 4], "u1"), d.scales(), d.bytes([], "u1")], d.bytes([4, 4], "i1", 60)
    scale, zero, bias = d.scales(each), d.array(each, "i1"), d.maybe(d.array([4]))
    turns = {key: d.int(0, 1) for key in ("transA", "transB")} | {"alpha": d.one(1.0, 0.5)}
    out, blocks = d.one([], [d.scales() * 9, d.bytes([], "u1")]), -(-depth // 16)
    zeros = d.one(None, d.bytes([4 * -(-blocks * bits // 8)], "u1"))
    packed = [d.bytes([4, blocks, 2 * bits], "u1"), d.scales([4 * blocks]), zeros, None, bias]
    sizes = {"K": depth, "N": 4, "bits": bits, "block_size": 16}
    whole = d.maybe(d.array([4], "i4", low=-999, high=999))
    return d.one(
        _microsoft("QGemm", [*a, b, scale, zero, whole, *out], turns, slack=len(out) / 2),
        _microsoft("MatMulIntegerToFloat", [a[0], b, a[1], scale, a[2], zero, bias], {}),
        _microsoft("DynamicQuantizeMatMul", [d.array([2, 3, 4]), b, scale, zero, bias], {}),
        _microsoft("MatMulNBits", [d.array([2, 3, depth]), *packed], sizes),
    )
