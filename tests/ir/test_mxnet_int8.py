"""Graphs that MXNet has fused or quantised.

Each case is run only by MXNet, which answers with the graph that it made and all values in it.
"""

import json
from functools import cache, partial

import numpy as np
import pytest

from tests.oracle import Cases

cases = Cases(__file__)


def pictures(S):
    def layer(x, name, side=3, **attrs):
        window = {"kernel": (side, side), "pad": (side // 2,) * 2}
        return S.Convolution(x, num_filter=4, name=name, **window, **attrs)

    relu = partial(S.Activation, act_type="relu")
    x = relu(S.BatchNorm(layer(S.var("data"), "a", no_bias=True), fix_gamma=False))
    y = S.clip(S.BatchNorm(layer(x, "b", num_group=4)), 0, 6)
    x = S.Pooling(relu(x + layer(y, "c", 1)), kernel=(2, 2), stride=(2, 2))
    y = relu(layer(x, "d", 1))
    x = S.concat(y, layer(relu(layer(x, "e", 1)), "f", 1) + layer(x, "g", 1)).flatten()
    return S.FullyConnected(relu(S.FullyConnected(x, num_hidden=6)), num_hidden=3), (2, 2, 4, 4)


def layers(S):
    x = S.Activation(S.FullyConnected(S.var("data"), num_hidden=6), act_type="relu")
    return S.FullyConnected(x, num_hidden=3), (4, 5)


def product(S):
    data = S.var("data")
    left, right = (S.FullyConnected(data, num_hidden=4) for _ in range(2))
    return left * right + right, (4, 6)


def residual(S):
    x = S.Convolution(S.var("data"), kernel=(1, 1), num_filter=4)
    x = S.Activation(x, act_type="relu")
    return S.Convolution(x, kernel=(1, 1), num_filter=4) + x, (2, 2, 3, 3)


def attention(S):
    dense = partial(S.FullyConnected, flatten=False)
    x = dense(S.var("data"), num_hidden=12)
    weights = S.contrib.interleaved_matmul_selfatt_qk(x, heads=2).softmax()
    x = S.contrib.interleaved_matmul_selfatt_valatt(x, weights, heads=2)
    return S.LeakyReLU(dense(x, num_hidden=4), act_type="gelu"), (3, 2, 4)


def recurrent(S):
    state = S.zeros((1, 2, 4))
    sizes = {"state_size": 4, "num_layers": 1}
    return S.RNN(S.var("data"), S.var("weight"), state, state, mode="lstm", **sizes).tanh(), (
        3,
        2,
        4,
    )


def made(network, how, mx, **options):
    (symbol, shape), random = network(mx.sym), np.random.RandomState(0)
    arguments, _, states = symbol.infer_shape(data=shape)

    def drawn(name, size):
        low = 0.5 if name.endswith(("gamma", "var")) else -1
        low = 0 if name == "data" and network is not recurrent else low
        values = random.uniform(low, 1, size).round(2)
        if name.endswith("weight"):  # On AVX2, MXNet's sum of two neighbouring products overflows.
            (values if values.ndim == 1 else values.swapaxes(0, 1))[1::2] = 0
        return mx.nd.array(values)

    args, aux = (
        {name: drawn(name, size) for name, size in zip(names, sizes)}  # noqa: B905
        for names, sizes in (
            (symbol.list_arguments(), arguments),
            (symbol.list_auxiliary_states(), states),
        )
    )
    data = args.pop("data")
    if how:
        options = {"calib_mode": "naive", "quantized_dtype": "auto", **options}
        batches = mx.io.NDArrayIter(data, batch_size=len(data))
        quantize = getattr(mx.contrib.quantization, how)
        symbol, args, aux = quantize(
            symbol, args, aux, ["data"], None, calib_data=batches, **options
        )
    else:
        symbol = symbol.optimize_for("MKLDNN")
    inner = symbol.get_internals()
    values = inner.bind(mx.cpu(), {**args, "data": data}, aux_states=aux).forward()
    text = json.dumps(json.loads(symbol.tojson()), separators=(",", ":"))
    return text, inner.list_outputs(), symbol.list_auxiliary_states(), values


FUSED, UNFUSED = "quantize_model_mkldnn", "quantize_model"
for name, *given, options in [
    ("pictures, fused", pictures, None, {}),
    ("pictures", pictures, FUSED, {}),
    ("pictures, full", pictures, FUSED, {"quantize_mode": "full", "calib_mode": "entropy"}),
    ("residual, uncalibrated", residual, FUSED, {"calib_mode": "none"}),
    ("layers, by channel", layers, FUSED, {"quantize_granularity": "channel-wise"}),
    ("layers, uncalibrated", layers, FUSED, {"calib_mode": "none"}),
    ("layers, unfused", layers, UNFUSED, {"quantize_mode": "full"}),
    ("product", product, UNFUSED, {"quantize_mode": "full"}),
    ("attention, fused", attention, None, {}),
    ("attention", attention, FUSED, {"quantize_mode": "full"}),
    ("recurrent", recurrent, UNFUSED, {}),
]:
    cases.add(partial(made, *given, **options), name)


@cache
def recorded(name):
    """Return MXNet's JSON, our symbol, and MXNet's value for each of its outputs."""
    import mxfront as mx

    text, names, states, values = cases.recorded(name)
    symbol = mx.sym.load_json(text)
    inner = symbol.get_internals()
    assert (inner.list_outputs(), symbol.list_auxiliary_states()) == (names, states)
    return text, symbol, {x: value.array for x, value in zip(inner._heads, values, strict=True)}


def inputs_of(symbol, values):
    return {node.name: values[node, 0] for node in symbol._graph.inputs}


def nodes_in(graph):
    """Return the nodes without their inputs' versions, which MXNet works out again."""
    return [
        node
        | {"inputs": [entry[:2] for entry in node["inputs"]]}
        | {"subgraphs": list(map(nodes_in, node.get("subgraphs", ())))}
        for node in graph["nodes"]
    ]


def error(found, expected):
    return np.linalg.norm(found - expected.astype(float)) / np.linalg.norm(expected)


@pytest.mark.parametrize("name", cases)
def test_each_node_gives_what_mxnet_does(name):
    from mxfront.contrib.quantization._running import evaluated

    _, symbol, values = recorded(name)
    for node in filter(lambda node: node.inputs, symbol._graph.nodes):
        inputs, kind = [values[entry] for entry in node.inputs], node.operation.op.name
        for position, found in enumerate(
            evaluated(node.operation, inputs)[: 3 - 2 * ("Batch" in kind)]
        ):
            expected = values[node, position]
            assert (found.dtype, found.shape) == (expected.dtype, expected.shape), node.name
            # On AVX2, MXNet halves the weights for signed data. Its LSTM rounds its states.
            is_rough = ("conv" in kind and inputs[0].dtype == np.int8) or "rnn" in kind
            if is_rough and not position:
                assert error(found, expected) < 0.03, node.name
            elif "valatt" in kind and inputs[0].dtype == np.int8:  # Some of MXNet's sums overflow.
                assert np.mean(found == expected) > 0.6
            elif found.itemsize == 1:
                assert np.abs(found - expected.astype(int)).max() <= 1, node.name
                assert np.mean(found == expected) > 0.9, node.name
            else:
                tolerance = 2e-4 * np.abs(expected).max() + (found.dtype == np.int32)
                np.testing.assert_allclose(found, expected, atol=tolerance, err_msg=node.name)


@pytest.mark.parametrize("name", cases)
def test_the_whole_graph_infers_predicts_saves_and_exports(name):
    from tests.onnx.exporting import check_export, predicted

    text, symbol, values = recorded(name)
    given, expected = inputs_of(symbol, values), values[symbol._heads[0]]
    shapes, outputs, _ = symbol.infer_shape(data=given["data"].shape)
    assert (shapes, outputs) == (
        [given[x].shape for x in symbol.list_arguments()],
        [expected.shape],
    )
    assert symbol.infer_type(data="float32")[0] == [given[x].dtype for x in symbol.list_arguments()]
    assert error(predicted(symbol, given)[0], expected) < (1e-5 if ", fused" in name else 0.03)
    assert nodes_in(json.loads(symbol.tojson())) == nodes_in(json.loads(text))
    data = {"data": given.pop("data")}
    check_export(symbol, data, given, tolerance=0.02 * np.abs(expected).max())


def test_it_loads_as_a_block_and_runs_on_integers(tmp_path):
    import mxfront as mx
    from tests.contrib.test_quantization import integer_layers

    _, symbol, values = recorded("pictures")
    arrays = {name: mx.nd.array(x, dtype=x.dtype) for name, x in inputs_of(symbol, values).items()}
    data = arrays.pop("data")
    aux = {name: arrays.pop(name) for name in symbol.list_auxiliary_states()}
    mx.model.save_checkpoint(tmp_path / "m", 0, symbol, arrays, aux)
    block = mx.gluon.SymbolBlock.imports(
        tmp_path / "m-symbol.json", "data", tmp_path / "m-0000.params"
    )
    assert error(block(data).asnumpy(), values[symbol._heads[0]]) < 0.03
    assert integer_layers(lambda: block(data)) == 9


def test_no_gradient_flows_and_no_statistics_move():
    import mxfront as mx

    _, symbol, values = recorded("pictures, fused")
    given = inputs_of(symbol, values)
    executor = symbol.simple_bind(mx.cpu(), data=given["data"].shape)
    for name, array in (executor.arg_dict | executor.aux_dict).items():
        array[:] = given[name]
    (output,) = executor.forward(is_train=True)
    executor.backward(mx.nd.ones_like(output))
    assert error(output.asnumpy(), values[symbol._heads[0]]) < 1e-5
    assert not any(each.asnumpy().any() for each in executor.grad_arrays)
    assert all(np.array_equal(x.asnumpy(), given[name]) for name, x in executor.aux_dict.items())


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda node: node.pop("subgraphs"), "body is required"),
        (lambda node: node["inputs"].pop(), "inputs"),
        (lambda node: node["subgraphs"][0].update(heads=[[0, 0, 0]]), "chain from a Convolution"),
        (lambda node: node["subgraphs"][0]["nodes"][-1].update(op="sort", attrs={}), "activations"),
    ],
)
def test_a_damaged_node_is_refused(damage, message):
    import mxfront as mx

    graph = json.loads(recorded("pictures")[0])
    damage(next(node for node in graph["nodes"] if "subgraphs" in node))
    with pytest.raises(mx.MXNetError, match=message):
        mx.sym.load_json(json.dumps(graph))
