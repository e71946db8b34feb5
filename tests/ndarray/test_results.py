"""What `asnumpy` and `asscalar` return, against MXNet on NumPy 1.23 and beside other libraries."""

import copy
import io
import itertools
import operator
import pickle

import numpy as np
import pytest

from tests.oracle import Cases, attempt

cases = Cases(__file__)
test_matches_mxnet = cases.test()

cases.snippets(
    "float(one), int(one), complex(one).real, '%.2f %d' % (one, one), math.exp(one)",
    "float(table[0, :1]), float(table[:, :1][1]), float(table[1:, 2:]), float(table.T[2, 1:])",
    "float(one * 2), float(1 - one), float(-one), float(one / one), float(np.sqrt(one))",
    "int(table[:1].argmax(axis=1)), int(np.argmax(table[:1], 1)), float(table.mean(0)[:1])",
    "float(table.sum(keepdims=True)), float(np.dot(table[:1], table[0])), float(one @ one[None])",
    "int(np.where(table[0] == 2)[0]), int(np.argwhere(table[0] == 2)), int(one.nonzero()[0])",
    "float(np.concatenate([one, one])[1:]), float(np.split(table[0], 3)[1])",
    "float(one.copy()), float(one.astype('f8')), float(one.reshape(1, 1)), float(np.copy(one))",
    "[float(row) for row in table[:, :1]]",
    "total = 0\ntotal += one\ntotal += one\nfloat(total), total",
    "slots = np.zeros(2); slots[1] = one; slots",
    "table[0, 0] = one; table",
    "float(table)",
    "[1, 2, 3][one.astype(int)]",
    "bool(table[:0]), bool(one), attempt(bool, table)",
    "sum(pixels), sum(pixels[i] for i in range(3)), pixels.max() + 10, pixels.min() - 10",
    "np.max(pixels) * 2, np.take(pixels, 2) * 2, np.maximum.reduce(pixels) * 2, max(pixels) * 2",
    "pixels * 256, pixels - 300, pixels + -1, -1 * pixels, pixels * 2, pixels << 8",
    "np.where(pixels > 5, pixels, -1), np.clip(pixels, -1, 300), np.maximum(pixels, -1)",
    "pixels[0] = -1; pixels[1:] = [256, 300]; pixels",
    "pixels += np.int64(10); pixels",
    "table / np.sqrt(2), np.float64(2) * table, table * np.array(2.0), table + np.ones(3)",
    "np.ones(2, 'f4') * (loss / 3), np.ones(2, 'f4') * loss, [1, 2] * table[0, :2]",
    "0 + loss, loss / 3, loss**2, -loss * 2, abs(loss) * 2, round(loss, 1) * 2, round(loss)",
    "np.exp(loss) * 2, table.mean() * 2, np.mean(table) * 2, np.linalg.norm(table) * 2",
    "loss == 0.1, loss > 0.1, loss == np.float32(0.1), loss == None, float(loss + 2**70)",
    "sum(nd.array([6e4], dtype='float16').asscalar() for _ in range(3))",
    "sum(nd.array([2**30], dtype='int32').asscalar() for _ in range(5))",
    "str(loss), repr(loss), f'{loss:.3f}', str([loss, pixels[0]]), repr(table), str(table)",
    "n = pixels[0]; [0] * n, n * (1,), 'ab' * n, list(range(n)), {2: 1}[n]",
    "divmod(pixels, 7), divmod(pixels[2], 7), divmod(1000, pixels[2]), np.modf(one)",
    "pixels.tostring(), loss.tostring(), table.ptp(), table.ptp(axis=0), pixels.newbyteorder()",
    "table.itemset(-2, 9); table.itemset((0, 1), 8); table.itemset(0, 2, 7); one.itemset(3)\n"
    "table, one",
    "np.add(table, 1, out=table) is table, np.cumsum(table, 1, out=table) is table, table",
    "table.clip(2, 4, out=table) is table, np.add.at(one, [0, 0], 1), table, one",
    "np.add(table, np.float64(0.1), dtype='f8'), np.ldexp(table, 2), np.add.outer(pixels, pixels)",
    "np.asarray(table * np.matrix(np.ones((3, 1))))",
    "(table + np.ma.masked_less(np.arange(3), 1)).filled(-1), np.ma.masked_less(table, 3).sum()",
    "one.resize(3, refcheck=False); one",
    "nd.ones(2) * loss, loss * nd.ones(2), nd.full(2, loss), nd.array([loss]), nd.array(table)",
    "nd.ones(2).clip(loss, loss), nd.zeros((pixels[0], 1))",
    "nd.ones((1, 1)).asscalar(), float(nd.ones((1, 1)).asscalar())",
    "float(mx.np.ones((1, 1)).asnumpy()), mx.np.array(200, dtype='uint8').asnumpy() + 100",
    setup="""
import math, warnings
warnings.filterwarnings('ignore', 'the matrix subclass|tostring')
one, loss = nd.array([2.5]).asnumpy(), nd.array([0.1]).asscalar()
table = nd.array([[1, 2, 3], [4, 5, 6]]).asnumpy()
pixels = nd.array([2, 200, 250], dtype='uint8').asnumpy()
""",
)

DTYPES = ("uint8", "int8", "int32", "int64", "float16", "float32", "float64")
NUMBERS = (True, 3, -3, 200, 300, 10**5, 2**40, 0.5, 1e5, 1e39, 1j)
NUMBERS += (np.uint8(3), np.int8(-3), np.int64(3), np.float16(2), np.float64(2), np.array(2.0))


@cases.add
def dtypes_of_every_pair(mx):
    def dtypes(x):
        functions = (operator.add, operator.truediv, lambda a, b: b * a, np.maximum)
        return " ".join(f(x, y).dtype.str for f, y in itertools.product(functions, NUMBERS))

    arrays = [mx.nd.ones(1, dtype=dtype) for dtype in DTYPES]
    return [(attempt(dtypes, x.asnumpy()), attempt(dtypes, x.asscalar())) for x in arrays]


@pytest.fixture
def mx():
    return pytest.importorskip("mxfront")


@pytest.fixture
def table(mx):
    return mx.nd.array([[1, 2, 3], [4, 5, 7]]).asnumpy()


PLAIN = np.array([[1, 2, 3], [4, 5, 7]], "float32")


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_pickles_hold_numpys_own_classes(table, protocol):
    stored = pickle.dumps([table, table.T[0], table[0, 1]], protocol)
    assert b"mxfront" not in stored
    whole, part, number = pickle.loads(stored)
    assert (type(whole), type(part), type(number)) == (np.ndarray, np.ndarray, np.float32)
    assert (whole.tolist(), part.tolist(), number) == (PLAIN.tolist(), [1, 4], 2)


def test_saved_and_copied(table):
    ours, plain = io.BytesIO(), io.BytesIO()
    np.save(ours, table)
    np.save(plain, PLAIN)
    assert ours.getvalue() == plain.getvalue()
    assert float(copy.deepcopy(table)[0, 1:2]) == copy.deepcopy(table[0, 1]) == 2


def test_other_libraries_take_them(table):
    import cv2
    from scipy import linalg, sparse, special, stats
    from sklearn import metrics, preprocessing

    for use in (
        lambda x: cv2.resize(x, (4, 4)),
        lambda x: cv2.line(x.astype("uint8"), x[0, :2].astype(int), (0, 0), float(x[1, 2])),
        linalg.svdvals,
        lambda x: sparse.csr_array(x) @ x.T,
        lambda x: x.T * sparse.csr_matrix(x),
        lambda x: special.softmax(x, 1),
        lambda x: stats.pearsonr(*x),
        lambda x: metrics.r2_score(*x),
        preprocessing.scale,
    ):
        np.testing.assert_allclose(use(table), use(PLAIN), rtol=1e-6)


def test_torch_takes_them(table):
    torch = pytest.importorskip("torch")
    for tensor in (torch.from_numpy(table), torch.tensor([list(row) for row in table])):
        assert tensor.dtype == torch.float32
        assert tensor.tolist() == PLAIN.tolist()
    assert (torch.ones(1) * table[0, 1]).tolist() == (table[0, 1] * torch.ones(1)).tolist() == [2]


def test_arrays_made_from_them_hold_plain_values(mx, table):
    for make in (mx.nd.array, mx.np.array, mx.np.asarray, mx.array_api.asarray):
        made = make(table)
        assert type(made._view) is np.ndarray
        assert type((made * table[0, 1])._view) is np.ndarray
    assert type(table + mx.np.ones(3)) is type(np.append(table, mx.np.ones(3))) is mx.np.ndarray


def test_the_array_api_gives_numpys_own(mx):
    x = mx.array_api.ones(1)
    assert (type(x.asnumpy()), type(x.asscalar())) == (np.ndarray, np.float64)
