"""Recurrent layers and other operators on sequences, exported."""

import numpy as np
import pytest

import mxfront as mx
from tests.onnx.exporting import check_export
from tests.onnx.layers import check_layer

DEEP = {"num_layers": 2, "bidirectional": True, "state_outputs": True}
RAGGED = DEEP | {"use_sequence_length": True}
CLIPPED = {"lstm_state_clip_min": -0.3, "lstm_state_clip_max": 0.2}
MODES = {"lstm": "LSTM", "gru": "GRU", "rnn_relu": "RNN", "rnn_tanh": "RNN"}
LENGTHS = [np.int32([4, 0, 2]), np.int32([1, 3])]


def check_rnn(mode, opsets, **attrs):
    attrs = {"mode": mode, "state_size": 5, "num_layers": 1} | attrs
    units = attrs["num_layers"] * (1 + attrs.get("bidirectional", False))
    sizes = {"state": attrs.get("projection_size", 5)} | (
        {"state_cell": 5} if mode == "lstm" else {}
    )
    rng, feeds = np.random.default_rng(0), []
    for lengths in LENGTHS:
        shapes = {name: (units, len(lengths), size) for name, size in sizes.items()}
        shapes["data"] = (lengths.max(), len(lengths), 3)
        feeds.append({name: rng.standard_normal(shape, "f") for name, shape in shapes.items()})
        feeds[-1] |= {"sequence_length": lengths} if attrs.get("use_sequence_length") else {}
    symbol = mx.sym.RNN(**{name: mx.sym.var(name) for name in [*feeds[0], "parameters"]}, **attrs)
    shape = symbol.infer_shape(data=feeds[0]["data"].shape)[0][1]
    weights = {"parameters": rng.uniform(-0.6, 0.6, shape).astype("f")}
    return check_export(symbol, feeds[0], weights, others=feeds[1:], opsets=opsets)


@pytest.mark.parametrize(("mode", "node"), MODES.items())
def test_a_recurrent_layer_is_one_node_with_constant_weights(mode, node):
    graph = check_rnn(mode, [None]).graph
    assert [each.op_type for each in graph.node] == [node, "Squeeze"]
    assert set(graph.node[0].input[1:4]) <= {each.name for each in graph.initializer}


@pytest.mark.parametrize("mode", MODES)
def test_a_stack_runs_both_ways_over_sequences_of_any_length(mode):
    check_rnn(mode, [11, 22], **RAGGED)


@pytest.mark.parametrize(
    "attrs", [RAGGED | {"projection_size": 2}, CLIPPED | {"lstm_state_clip_nan": True}]
)
def test_an_lstm_projects_and_clips(attrs):
    check_rnn("lstm", [11], **attrs)


@pytest.mark.parametrize("name", ["SequenceMask", "SequenceReverse", "SequenceLast"])
@pytest.mark.parametrize(("axis", "dtype"), [(0, "float32"), (1, "int32")])
def test_padded_sequences(name, axis, dtype):
    values = np.arange(24.0).reshape(4, 3, 2), np.arange(12.0).reshape(3, 2, 2)
    feeds = [
        [x.swapaxes(0, axis), np.maximum(lengths, name == "SequenceLast")]
        for x, lengths in zip(values, LENGTHS, strict=True)
    ]
    check_layer(name, {"axis": axis, "use_sequence_length": True}, *feeds, dtype=dtype)
    check_layer(name, {"axis": axis}, *[feed[:1] for feed in feeds], dtype=dtype)


@pytest.mark.parametrize(
    ("name", "feeds"),
    [
        ("selfatt_qk", [[(3, 2, 12)], [(4, 1, 12)]]),
        ("selfatt_valatt", [[(3, 2, 12), (4, 3, 3)], [(4, 1, 12), (2, 4, 4)]]),
        ("encdec_qk", [[(3, 2, 4), (5, 2, 8)], [(4, 1, 4), (2, 1, 8)]]),
        ("encdec_valatt", [[(5, 2, 8), (4, 3, 5)], [(2, 1, 8), (2, 4, 2)]]),
    ],
)
def test_interleaved_attention(name, feeds):
    check_layer(f"contrib.interleaved_matmul_{name}", {"heads": 2}, *feeds)


def test_ctc_loss():
    labels = np.array([[1.0, 1, 2], [2, 0, 0], [2, 2, 2]])  # The last cannot fit.
    check_layer("CTCLoss", {}, [(4, 3, 4), labels], [(6, 2, 3), labels[:2, :2]])
    attrs = {"use_data_lengths": True, "use_label_lengths": True, "blank_label": "last"}
    check_layer("CTCLoss", attrs, [(4, 3, 4), labels, LENGTHS[0], np.int32([3, 1, 0])])
