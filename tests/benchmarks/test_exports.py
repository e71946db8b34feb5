"""The verdicts of `make bench-exports`."""

import sys
from functools import partial

import numpy as np
import pytest

if sys.platform != "linux":
    pytest.skip("the benchmark needs Linux", allow_module_level=True)
pytest.importorskip("onnx")

import mxfront as mx
from benchmarks.exports import __main__ as exports
from benchmarks.exports import subjects


def subject_of(symbol, shape, folder):
    symbol.save(file := folder / "model.json")
    return subjects._seeded(file, {"data": shape}, folder)


def test_only_the_sizes_that_a_network_allows_are_open(tmp_path):
    features = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=2)
    dense = mx.sym.SoftmaxOutput(mx.sym.FullyConnected(features, num_hidden=3), name="softmax")
    for symbol, shape in ((features, (None, 1, None, None)), (dense, (None, 1, 4, 4))):
        subject = subject_of(symbol, (1, 1, 4, 4), tmp_path)
        assert subject.open_shapes == [shape]
        assert subject.change > 0.01


def test_a_file_counts_as_far_as_it_is_right(tmp_path):
    layer = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3, name="fc")
    subject, file = subject_of(layer, (2, 4), tmp_path), str(tmp_path / "model.onnx")

    def passed(export):
        return exports.judged(subject, export, [subject.usual, subject.other], file).passed

    def slightly_wrong(file):
        mx.onnx.export_model(
            layer * 1.001, subject.params, [(2, 4)], "float32", file, False, True, [(None, 4)]
        )

    assert passed(partial(exports._ours, subject, subject.open_shapes)) == 4
    assert passed(partial(exports._ours, subject, subject.usual.shapes)) == 2
    assert passed(slightly_wrong) == 2
    assert passed(lambda file: (tmp_path / "model.onnx").write_bytes(b"no model")) == 1


def test_a_detectors_rows_may_swap_only_where_their_scores_agree(tmp_path):
    rows = mx.sym.contrib.box_nms(
        mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=6, flatten=False)
    )
    subject = subject_of(mx.sym.Group([rows, rows * 2, rows * 3]), (1, 3, 6), tmp_path)
    classes, scores = np.float32([[[1], [2], [3]]]), np.float32([[[0.9], [0.9], [0.5]]])
    trial = subjects.Trial({}, [classes, scores, classes.repeat(4, axis=2) * 10])
    assert subject.error([x[:, [1, 0, 2]] for x in trial.outputs], trial) == 0
    assert subject.error([x[:, [0, 2, 1]] for x in trial.outputs], trial) > 0.1
    assert subject.error([classes[:, [1, 0, 2]], *trial.outputs[1:]], trial) > 0.1
