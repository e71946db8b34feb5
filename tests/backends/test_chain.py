"""Chains of steps give what the steps give one after the other, however they are cut into bands."""

import numpy as np
import pytest

from mxfront._ops.nn.chain import CHAIN, GATHERED, VECTORS, Stage, result_shape
from mxfront._ops.nn.fused_layer import CURVES, LAYER
from mxfront._ops.operation import bind
from mxfront._ops.plan import Plan, StandIn
from mxfront._ops.registry import find
from tests.backends.support import assert_close, each_size_of_cache, kernels, values


def gathering(random, shape):
    arrays = [values(random, *shape[:3], width) for width in random.integers(1, 20, 3)]
    channels = sum(each.shape[-1] for each in arrays)
    roles = tuple(role for role in VECTORS if random.integers(2))
    for role in roles:
        by_image = role == "scale" and random.integers(2)
        arrays.append(values(random, shape[0] if by_image else 1, 1, 1, channels))
    limits = {"low": -0.5, "high": 1.5} if random.integers(2) else {}
    return bind(GATHERED, {"roles": roles, **limits}), arrays


def layer(random, shape):
    size, stride, dilation = (int(x) for x in random.integers(1, (4, 3, 3)))
    groups = shape[-1] if random.integers(2) else 1
    filters = groups if groups > 1 else int(random.integers(1, 20))
    # The last padding may leave a window with nothing else.
    padding = [(), (size, 1, size, 2)][random.integers(4) // 3]
    attrs = {
        "roles": ("data", "weight", "bias", "residual"),
        "reading": "images",
        "window": ((size, 2), (stride, 1), (dilation, 1), padding),
        "filters": filters,
        "num_group": groups,
        "method": "depthwise" if groups > 1 else "direct",
        "curve": str(random.choice([*CURVES, "", ""])),
    }
    if padding:
        attrs["window"] = ((size, 2), (stride, 1), (1, 1), padding)
    operation = bind(LAYER, attrs)
    weight = values(random, filters, shape[-1] // groups, size, 2) / 4
    result = result_shape(operation, [shape, None, None, None])
    return operation, [weight, values(random, filters), values(random, *result)]


def pooling(random, shape):
    attrs = {"kernel": (3, 3), "pad": (1, 1), "stride": (int(random.integers(1, 3)), 1)}
    attrs |= {"pool_type": str(random.choice(["max", "avg"])), "count_include_pad": False}
    return bind(find("Pooling"), attrs | {"layout": "NHWC"}), []


@pytest.mark.parametrize("seed", range(8))
def test_random_chains(every_build, seed):
    from mxfront._backends.cpu.chain import compiled_chain

    random = np.random.default_rng([every_build, seed])
    shape = tuple(int(x) for x in random.integers(1, (4, 40, 30, 12)))
    gathers = seed % 2
    stages, arrays, inputs = [], [], [] if gathers else [values(random, *shape)]
    for step in [gathering] * gathers + list(random.choice([layer, layer, pooling], 3)):
        operation, own = step(random, shape)
        shape = result_shape(operation, [shape] * (step is not gathering) + [x.shape for x in own])
        stages.append(Stage(operation, len(inputs + own)))
        arrays, inputs = arrays + inputs + own, []
    if seed > 5:
        arrays[0] = values(random, *arrays[0].shape, wild=True)
    stand_ins = [StandIn(each.shape, np.float32) for each in arrays]
    plan = Plan(bind(CHAIN, {"stages": tuple(stages)}), stand_ins, 1, False)
    with np.errstate(all="ignore"):
        expected = plan.twin(*arrays)
    for band in (1, 4):
        assert_close(compiled_chain(plan, band)(*arrays), expected, context=f"{band} {stages}")
    for _ in each_size_of_cache():
        assert_close(plan.kernel(*arrays), expected, context=str(stages))


def test_sizes_are_checked(every_build):
    with pytest.raises(ValueError, match="expected images"):
        kernels.Chain((1, 0, 2, 3))
    chain = kernels.Chain((1, 2, 2, 3))
    with pytest.raises(ValueError, match="widths"):
        chain.gather((1, 1), (0, 1, None, None, None), False, 0, 1)
    chain.gather((1, 2), (0, 1, None, None, None), False, 0, 1)
    with pytest.raises(TypeError, match="expected 8"):
        chain(*np.ones((2, 4), np.float32))
