"""Compiled code gives what eager code gives, in the dialect of its arguments."""

import importlib.util
import os

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api, gluon, graph, nd
from tests.graph.dialect_programs import source_of

pytestmark = pytest.mark.filterwarnings("ignore:.* encountered in:RuntimeWarning")

DIALECTS = {"nd": nd, "np": mx.np, "array_api": array_api}
SEEDS = range(int(os.environ.get("MXFRONT_SEEDS", "12")))
PASSES = [
    graph.inline,
    graph.fold_constants,
    graph.eliminate_common_subexpressions,
    graph.eliminate_dead_code,
]


def made(module, values, dtype="float32"):
    return (nd.array if module is nd else module.asarray)(np.array(values, dtype), dtype=dtype)


def main_of(path, module, decorator):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    program = importlib.util.module_from_spec(spec)
    program.function, program.M, program.W = decorator, module, made(module, [0.5, -1, 2])
    spec.loader.exec_module(program)
    return program


def described(arrays):
    """Return the classes and the values. A graph may give a scalar as an array without axes."""
    arrays = [array_api.asarray(x) if isinstance(x, np.generic) else x for x in arrays]
    return [(type(each), each.asnumpy().copy()) for each in arrays]


def outcome(program, module, seed, recorded):
    """Return the results and the arguments afterwards; if `recorded`, also the gradients."""
    random = np.random.default_rng(seed)
    values = random.uniform(-2, 2, (2, 2, 3))
    if seed % 4 == 3 and not recorded:
        values[0].flat[:4] = random.permutation([np.inf, -np.inf, np.nan, 0])
    leaves = [
        made(module, each, ["float32", "float64"][seed % 3 == 2 and module is not nd])
        for each in values
    ]
    k = made(module, random.integers(0, 3, (2, 3)), "int32")
    for leaf in leaves * recorded:
        leaf.attach_grad()
    with mx.autograd.record() if recorded else mx.autograd.pause():
        args = [*(leaf * 1 for leaf in leaves), k]
        results = program.main(*args)
        floats = [each for each in (*results, *args) if np.dtype(each.dtype).kind == "f"]
        total = sum((each * each).sum() for each in floats)
    if recorded:
        total.backward()
    return described([*results, *args, program.W, *(leaf.grad for leaf in leaves * recorded)])


def assert_same(got, expected, note):
    for (kind, values), (wanted_kind, wanted) in zip(got, expected, strict=True):
        assert kind is wanted_kind, note
        scale = np.abs(wanted[np.isfinite(wanted)].astype(float)).max(initial=1)
        np.testing.assert_allclose(values, wanted, 1e-5, 1e-5 * scale, err_msg=note, strict=True)


def after_passes(seed):
    steps = list(np.random.default_rng(seed).permutation(PASSES * 2))
    return lambda python: graph.compiled(graph.run_passes(graph.function(python), steps))


@pytest.mark.parametrize("writes", [False, True])
@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs(seed, dialect, writes, tmp_path):
    module, path = DIALECTS[dialect], tmp_path / "program.py"
    path.write_text(source := source_of(seed, module is not nd, writes), "utf-8")
    for recorded in (False, True):
        expected = outcome(main_of(path, module, lambda python: python), module, seed, recorded)
        for way in (graph.function, after_passes(seed)):
            got = outcome(main_of(path, module, way), module, seed, recorded)
            assert_same(got, expected, source)


def in_a_block(python):
    compiled = graph.function(python)

    class Block(gluon.HybridBlock):
        def hybrid_forward(self, F, a, b, k):
            return compiled(a, b, k)

    block = Block()
    block.hybridize()
    return block


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_random_programs_in_hybridized_blocks(seed, dialect, tmp_path):
    module, path = DIALECTS[dialect], tmp_path / "program.py"
    path.write_text(source := source_of(seed + 1000, module is not nd, writes=False), "utf-8")
    for recorded in (False, True):
        plain, block = (main_of(path, module, way) for way in (lambda python: python, in_a_block))
        assert_same(*(outcome(each, module, seed, recorded) for each in (block, plain)), source)
