import numpy as np
import pytest

from tests.backends.support import (
    assert_close,
    assert_like_twin,
    each_size_of_cache,
    kernels,
    values,
)

pytestmark = pytest.mark.usefixtures("every_build")

SIZES = [1, 2, 5, 7, 16, 17, 33, 49, 64, 70, 130, 200, 515]


@pytest.mark.parametrize("wild", [False, True])
def test_dense_layers_and_their_gradients(wild):
    random = np.random.default_rng(0)
    for _ in range(25):
        rows, width, units = map(int, random.choice(SIZES, 3))
        x, grad = values(random, rows, width, wild=wild), values(random, rows, units)
        w, b = values(random, units, width, wild=wild), values(random, units)
        assert_like_twin("FullyConnected", x, w, b, num_hidden=units)
        assert_like_twin("_fully_connected_data_gradient", grad, w, x)
        assert_like_twin("_fully_connected_weight_gradient", grad, x, w)


@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
def test_products(transpose_a, transpose_b):
    random = np.random.default_rng(1)
    for name, batch in [("dot", ()), ("batch_dot", (3,)), ("batch_dot", (2, 2))] * 3:
        rows, depth, columns = map(int, random.choice(SIZES[2:-1], 3))
        a = values(random, *batch, *((depth, rows) if transpose_a else (rows, depth)))
        b = values(random, *batch, *((columns, depth) if transpose_b else (depth, columns)))
        assert_like_twin(name, a, b, transpose_a=transpose_a, transpose_b=transpose_b)


@pytest.mark.parametrize("transpose_a", [False, True])
@pytest.mark.parametrize("transpose_b", [False, True])
@pytest.mark.parametrize(
    ("rows", "columns"), [((33,), ()), ((), (17,)), ((5,), (9,)), ((2, 3), (4, 5))]
)
def test_dot_of_any_ranks_and_its_gradients(transpose_a, transpose_b, rows, columns):
    random, turns = (
        np.random.default_rng(4),
        {"transpose_a": transpose_a, "transpose_b": transpose_b},
    )
    a = values(random, *((70, *rows) if transpose_a else (*rows, 70)))
    b = values(random, *((*columns, 70) if transpose_b else (70, *columns)))
    grad = values(random, *rows, *columns)
    assert_like_twin("dot", a, b, **turns)
    assert_like_twin("_dot_factor", grad, b, a, left=True, **turns)
    assert_like_twin("_dot_factor", grad, a, b, left=False, **turns)


def test_any_strides_and_proportions(every_build):
    random = np.random.default_rng(every_build)

    def matrices(batch, rows, columns):
        turned, step = random.integers(2), random.choice([1, 1, 1, 2])
        array = values(random, batch, *(rows * step, columns * step)[:: -1 if turned else 1])
        return (array.mT if turned else array)[:, ::step, ::step]

    for _ in range(25):
        sizes = random.choice([0, 1, 1, 2, 3, 4, 5, 11, 33, 70, 128, 192], 3)
        sizes[random.integers(3)] = random.choice(
            [9, 128, 450, 1100, 4500 if sizes.max() < 99 else 1]
        )
        (rows, depth, columns), batch = sizes, random.choice([1, 1, 2])
        a, b = matrices(batch, rows, depth), matrices(batch, depth, columns)
        bias, residual = values(random, columns), values(random, batch, rows, columns)
        for _ in each_size_of_cache():
            out = residual.copy()
            kernels.matmul(a, b, bias, out, out)
            assert_close(out, a @ b + bias + residual, context=f"{sizes} {a.strides} {b.strides}")


@pytest.mark.parametrize(
    "axes", [(0, 2, 3, 1), (0, 3, 1, 2), (0, 2, 1, 3), (2, 0, 1, 3), (0, 1, 3, 2)]
)
def test_transposing_and_joining(axes):
    random = np.random.default_rng(3)
    x, y = values(random, 2, 3, 21, 37, 35)
    assert_like_twin("transpose", x, axes=axes)
    assert_like_twin("Concat", x, y, x, dim=axes[1], num_args=3)


def test_changes_of_layout():
    random = np.random.default_rng(2)
    for _ in range(30):
        x = values(random, 2, *random.choice(SIZES, 2), 3)
        np.testing.assert_array_equal(kernels.channels_last(x), np.moveaxis(x, 1, -1))
        np.testing.assert_array_equal(kernels.channels_first(x), np.moveaxis(x, -1, 1))
