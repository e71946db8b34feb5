"""The first call on a freshly built graph of 5,000 nodes, variables included.

The graph is a deep residual network: convolutions, batch norms, activations, pooling, sums,
concatenations and scalar arithmetic under a dense classifier, partly named and inside attribute
scopes. `name` reads the name of every layer once, since a single read is too short to time.
"""

import gc
import json
from collections.abc import Callable
from typing import Any

import pytest

from benchmarks.contenders import CYTHON, MXNET, TWINS, Contender
from benchmarks.measure import Measure
from benchmarks.results import Group, faster_than

GROUP = Group(
    "A 5,000-node graph",
    contenders=(CYTHON, TWINS, MXNET),
    targets=(faster_than(MXNET, 10, mean=True), faster_than(MXNET, 1)),
    passes=3,
)

NODES = 5000
_STAGES = 104  # of 48 nodes each; the input and the classifier make up the other 8
WIDTH = 16
_ROUNDS = 3


def build(mx: Any) -> list[Any]:
    """Return the network's layers in order; the last is its output."""
    sym, layers = mx.sym, []

    def keep(layer: Any) -> Any:
        layers.append(layer)
        return layer

    def unit(x: Any, name: str, filters: int, size: int) -> Any:
        shape = {"kernel": (size, size), "pad": (size // 2, size // 2), "num_filter": filters}
        x = keep(sym.Convolution(x, **shape, no_bias=True, name=f"{name}_conv"))
        x = keep(sym.BatchNorm(x, fix_gamma=False, eps=2e-5, name=f"{name}_bn"))
        return keep(sym.Activation(x, act_type="relu"))

    x = keep(sym.var("data"))
    for stage in range(_STAGES):
        with mx.AttrScope(ctx_group=f"part{stage // 26}"):
            y = unit(x, f"stage{stage}_squeeze", WIDTH // 4, 1)
            y = unit(y, f"stage{stage}_filter", WIDTH // 4, 3)
            y = unit(y, f"stage{stage}_expand", WIDTH, 1)
            x = keep(x + keep(y * 0.2))
            left = unit(x, f"stage{stage}_left", WIDTH // 2, 1)
            right = keep(sym.Pooling(x, kernel=(3, 3), pad=(1, 1), pool_type="max"))
            right = unit(right, f"stage{stage}_right", WIDTH // 2, 1)
            x = keep(sym.concat(left, right, dim=1))
            x = keep(sym.Convolution(x, kernel=(1, 1), num_filter=WIDTH))
            x = keep(sym.relu(x))
    x = keep(sym.Pooling(x, kernel=(1, 1), global_pool=True, pool_type="avg"))
    x = keep(sym.FullyConnected(keep(sym.Flatten(x)), num_hidden=10, name="classifier"))
    keep(sym.SoftmaxOutput(x, name="softmax"))
    return layers


# Each query of the layers, and a check of its answer.
QUERIES: dict[str, tuple[Callable[[list[Any]], Any], Callable[[Any], bool]]] = {
    "list_arguments": (
        lambda layers: layers[-1].list_arguments(),
        lambda names: names[-1] == "softmax_label",
    ),
    "infer_shape": (
        lambda layers: layers[-1].infer_shape(data=(8, WIDTH, 32, 32)),
        lambda shapes: shapes[1] == [(8, 10)],
    ),
    "get_internals": (
        lambda layers: layers[-1].get_internals(),
        lambda internals: len(internals) == NODES,
    ),
    "attr_dict": (
        lambda layers: layers[-1].attr_dict(),
        lambda attributes: attributes["classifier"]["num_hidden"] == "10",
    ),
    "tojson": (
        lambda layers: layers[-1].tojson(),
        lambda text: len(json.loads(text)["nodes"]) == NODES,
    ),
    "name": (
        lambda layers: [layer.name for layer in layers],
        lambda names: names[-1] == "softmax",
    ),
}


def _settled(value: Any) -> Any:
    """Start every round with the garbage collector in the same state."""
    gc.collect()
    return value


def bench_build(contender: Contender, measure: Measure) -> None:
    layers = measure.call("build", build, lambda: _settled(contender.module), _ROUNDS)
    assert len(layers[-1].get_internals()) == NODES


@pytest.mark.parametrize("case", QUERIES)
def bench_query(contender: Contender, measure: Measure, case: str) -> None:
    query, check = QUERIES[case]
    answer = measure.call(f"`{case}`", query, lambda: _settled(build(contender.module)), _ROUNDS)
    assert check(answer)


def bench_load_json(contender: Contender, measure: Measure) -> None:
    mx = contender.module
    text = build(mx)[-1].tojson()
    loaded = measure.call("`load_json`", mx.sym.load_json, lambda: _settled(text), _ROUNDS)
    assert len(loaded.get_internals()) == NODES
