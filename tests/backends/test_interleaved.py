import numpy as np
import pytest

from tests.backends.support import assert_like_twin, values


@pytest.mark.parametrize("wild", [False, True])
def test_products_of_interleaved_projections(every_build, wild):
    random, name = np.random.default_rng(0), "_contrib_interleaved_matmul_"
    for time, other, batch, heads, depth in [(1, 1, 1, 1, 1), (7, 19, 2, 3, 5), (33, 9, 1, 4, 16)]:
        own, queries = (values(random, time, batch, heads * n * depth, wild=wild) for n in (3, 1))
        source = values(random, other, batch, heads * 2 * depth)
        square, oblong = (values(random, batch * heads, time, n) for n in (time, other))
        assert_like_twin(f"{name}selfatt_qk", own, heads=heads)
        assert_like_twin(f"{name}selfatt_valatt", own, square, heads=heads)
        assert_like_twin(f"{name}encdec_qk", queries, source, heads=heads)
        assert_like_twin(f"{name}encdec_valatt", source, oblong, heads=heads)
        assert_like_twin("_split_heads", own, heads=heads, parts=3, part=1, scaled=True)
        assert_like_twin("_merge_heads", oblong, heads=heads, parts=3, part=1, scaled=True)
