"""Gluon on `mx.np`. The same block on `mx.nd`, which other tests check, gives the answers."""

import pickle
import subprocess
import sys
from functools import partial

import numpy
import pytest

import mxfront as mx
from mxfront import gluon, np, npx
from mxfront.gluon import contrib, loss, nn, rnn
from mxfront.gluon.data.vision import transforms


@pytest.fixture(autouse=True)
def _numpy_mode():
    npx.set_np()
    yield
    npx.reset_np()


def values(shape, seed=0):
    return numpy.random.RandomState(seed).uniform(0.1, 0.9, shape).astype("float32")


def leaves(result):
    return (
        [x for each in result for x in leaves(each)] if type(result) in (list, tuple) else [result]
    )


class Own(gluon.HybridBlock):
    """A user's block, which insists on the kind of array that the mode promises."""

    def hybrid_forward(self, F, x):
        assert (type(x).__name__ in ("ndarray", "_Symbol")) == mx.is_np_array()
        return x * 2


class Doubled(nn.Dense):
    def hybrid_forward(self, F, x, weight, bias):
        return Own()(super().hybrid_forward(F, x, weight, bias))


@mx.use_np
class Decorated(nn.Dense):
    """It inherits everything."""


def test_a_decorated_subclass_needs_no_mode():
    npx.reset_np()
    block = Decorated(1, weight_initializer="ones")
    block.initialize()
    block.hybridize()
    assert_alike([block(np.ones((1, 2))), block.bias.data()], map(mx.nd.array, ([[2]], [0])))


def holding(container, *blocks):
    for block in blocks:
        container.add(block)
    return container


PICTURE, TABLE, SEQUENCE = [(2, 4, 6, 6)], [(3, 4)], [(3, 2, 4)]
BLOCKS = {
    "Dense": (lambda: nn.Dense(2, "tanh"), PICTURE),
    "a subclass": (lambda: Doubled(2), TABLE),
    "Conv2D": (lambda: nn.Conv2D(2, 3), PICTURE),
    "Conv2DTranspose": (lambda: nn.Conv2DTranspose(2, 3), PICTURE),
    "Embedding": (lambda: nn.Embedding(2, 3), TABLE),
    "HybridLambda": (lambda: nn.HybridLambda("tanh"), TABLE),
    "Lambda": (lambda: nn.Lambda("relu"), TABLE),
    "HybridSequential": (lambda: holding(nn.HybridSequential(), nn.Dense(2), Own()), TABLE),
    "Concurrent": (lambda: holding(contrib.nn.HybridConcurrent(), nn.Dense(2), Own()), TABLE),
    "PixelShuffle2D": (lambda: contrib.nn.PixelShuffle2D(2), PICTURE),
    "LSTM": (lambda: rnn.LSTM(3, bidirectional=True), SEQUENCE),
    "GRU with states": (lambda: rnn.GRU(3), [*SEQUENCE, (1, 2, 3)]),
    "SoftmaxCELoss": (loss.SoftmaxCELoss, [(3, 4), (3,)]),
    "CTCLoss": (loss.CTCLoss, [(2, 5, 3), (2, 1)]),
    "TripletLoss": (loss.TripletLoss, TABLE * 3),
    "CosineEmbeddingLoss": (loss.CosineEmbeddingLoss, [*TABLE * 2, (3,)]),
    "SDMLLoss": (loss.SDMLLoss, TABLE * 2),
    "the full PoissonNLLLoss": (lambda: loss.PoissonNLLLoss(compute_full=True), TABLE * 2),
    "ModulatedDeformable": (lambda: contrib.cnn.ModulatedDeformableConvolution(2), PICTURE),
    "BasicBlockV2": (lambda: gluon.model_zoo.vision.BasicBlockV2(4, 1, in_channels=4), PICTURE),
}
for name in """BatchNorm InstanceNorm LayerNorm GroupNorm MaxPool2D AvgPool2D GlobalAvgPool2D
Flatten PReLU ELU SELU GELU Swish""".split():  # noqa: SIM905
    BLOCKS[name] = getattr(nn, name), PICTURE
for name in """L1Loss L2Loss HuberLoss HingeLoss SquaredHingeLoss LogisticLoss KLDivLoss
SigmoidBCELoss PoissonNLLLoss""".split():  # noqa: SIM905
    BLOCKS[name] = getattr(loss, name), TABLE * 2


def trained(make, shapes, array, hybridize):
    mx.random.seed(0)
    block, inputs = make(), [array(values(shape, i)) for i, shape in enumerate(shapes)]
    block.initialize()
    block.hybridize(hybridize)
    inputs[0].attach_grad()
    with mx.autograd.record():
        outputs = leaves(block(*inputs))
    outputs[0].backward()
    grads = [p.grad() for p in block.collect_params().values() if p.grad_req != "null"]
    return [*outputs, *leaves(block(*inputs)), inputs[0].grad, *grads]


def assert_alike(results, expected):
    assert {type(each) for each in results} == {np.ndarray}
    for got, wanted in zip(results, expected, strict=True):
        assert (got.shape or (1,)) == wanted.shape
        numpy.testing.assert_allclose(got.asnumpy(), wanted.asnumpy(), rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("hybridize", [False, True])
@pytest.mark.parametrize("name", BLOCKS)
def test_blocks(name, hybridize):
    results = trained(*BLOCKS[name], np.array, hybridize)
    npx.reset_np()
    assert_alike(results, trained(*BLOCKS[name], mx.nd.array, hybridize))


@pytest.mark.parametrize("hybridize", [False, True])
@pytest.mark.parametrize("array", [mx.nd.array, partial(np.array, dtype="int32")])
def test_a_loss_takes_labels_of_another_dialect_or_dtype(array, hybridize):
    block = loss.L1Loss()
    block.hybridize(hybridize)
    assert_alike([block(np.array([[0.5, 3]]), array([[1, 1]]))], [mx.nd.array([1.25])])


def test_no_class_changes():
    program = """
import mxfront as mx
from mxfront.gluon import Block, loss, nn, rnn
def family(cls):
    return [cls, *(each for sub in cls.__subclasses__() for each in family(sub))]
before = {cls: dict(vars(cls)) for cls in family(Block)}
mx.npx.set_np()
x = mx.np.ones((2, 3, 4))
for hybridize in (False, True):
    dense, layer, cell, cost = blocks = nn.Dense(2), rnn.GRU(2), rnn.LSTMCell(2), loss.L2Loss()
    for block in blocks:
        block.initialize()
        block.hybridize(hybridize)
    dense(x), layer(x), cell.unroll(3, x), cost(x, x)
assert before == {cls: dict(vars(cls)) for cls in before}
"""
    subprocess.run([sys.executable, "-c", program], check=True)  # No other test has used them.


class Unrolled(gluon.HybridBlock):
    def __init__(self, cell):
        super().__init__()
        self.cell = cell

    def hybrid_forward(self, F, x):
        return self.cell.unroll(2, x, merge_outputs=True)


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: rnn.GRUCell(2), (3, 2, 4)),
        (lambda: contrib.rnn.LSTMPCell(3, 2), (3, 2, 4)),
        (lambda: contrib.rnn.Conv1DGRUCell((2, 4), 2, 1, 3), (3, 2, 2, 4)),
        (lambda: contrib.rnn.VariationalDropoutCell(rnn.RNNCell(2)), (3, 2, 4)),
    ],
)
def test_a_graph_finds_the_batch_size_of_the_first_states(make, shape):
    results = trained(lambda: Unrolled(make()), [shape], np.array, True)
    npx.reset_np()
    assert_alike(results, trained(lambda: Unrolled(make()), [shape], mx.nd.array, True))


@pytest.mark.parametrize("hybridize", [False, True])
def test_an_operator_gives_the_dialect_of_its_first_input(hybridize):
    block = nn.HybridLambda(lambda F, x: F.relu(data=x) > F.sum(x, axis=0))
    block.hybridize(hybridize)
    result = block(np.array([[1, -1], [-2, 3]]))
    assert (result.dtype, result.tolist()) == (bool, [[True, False], [True, True]])


@pytest.mark.parametrize("hybridize", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda: rnn.LSTMCell(3),
        lambda: rnn.RNNCell(3, activation=Own()),
        lambda: rnn.ResidualCell(rnn.GRUCell(4)),
        lambda: rnn.BidirectionalCell(rnn.GRUCell(2), rnn.LSTMCell(3)),
        lambda: holding(rnn.SequentialRNNCell(), rnn.GRUCell(2), rnn.ZoneoutCell(rnn.RNNCell(2))),
    ],
)
def test_cells(make, hybridize):
    def unrolled(array):
        mx.random.seed(0)
        cell = make()
        cell.initialize()
        cell.hybridize(hybridize)
        x, lengths = array(values((2, 3, 4))), array([3, 2])
        return leaves(
            [
                cell.unroll(3, x, valid_length=lengths),
                cell.begin_state(batch_size=2, func=mx.nd.zeros),
            ]
        )

    results = unrolled(np.array)
    npx.reset_np()
    assert_alike(results, unrolled(mx.nd.array))


@pytest.mark.parametrize("name", sorted(set(mx.optimizer.Optimizer.opt_registry) - {"test"}))
def test_optimizers(name):
    def stepped(array):
        mx.random.seed(0)
        net = nn.Dense(2, use_bias=False)
        net.initialize(mx.init.Xavier())
        trainer = gluon.Trainer(net.collect_params(), name)
        for _ in range(2):
            with mx.autograd.record():
                y = net(array(values((3, 4)))) ** 2
            y.backward()
            trainer.step(3)
        return [net.weight.data()]

    results = stepped(np.array)
    npx.reset_np()
    assert_alike(results, stepped(mx.nd.array))


@pytest.mark.parametrize(
    "name",
    ["Uniform", "Normal", "Orthogonal", "Xavier", "MSRAPrelu", "Bilinear", "LSTMBias", "One"],
)
def test_initializers(name):
    def made():
        mx.random.seed(0)
        shape = (8,) if name == "LSTMBias" else (2, 1, 4, 4)
        weight = gluon.Parameter("weight", shape=shape, init=getattr(mx.init, name)())
        weight.initialize()
        return [weight.data()]

    results = made()
    npx.reset_np()
    assert_alike(results, made())


class Projection(gluon.HybridBlock):
    def __init__(self):
        super().__init__()
        self.weight = self.params.get("weight", shape=(-1, 2), allow_deferred_init=True)
        self.scale = self.params.get("scale", shape=(), init=mx.init.Constant(3))
        self.dense = nn.Dense(1)

    def hybrid_forward(self, F, x, weight, scale):
        return self.dense(F.np.dot(x, weight)).sum() * scale


@pytest.mark.parametrize("hybridize", [False, True])
def test_a_scalar_and_a_deferred_parameter_train_and_are_stored(hybridize, tmp_path):
    net, x = Projection(), np.array(values((3, 4)))
    net.initialize()
    net.hybridize(hybridize)
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 1, "momentum": 0.5})
    with mx.autograd.record():
        y = net(x)
    y.backward()
    trainer.step(1)
    assert (y.shape, net.weight.shape, net.scale.data().shape) == ((), (4, 2), ())
    assert float(net.scale.data()) == pytest.approx(3 - float(y) / 3)

    trainer.save_states(tmp_path / "states")
    trainer.load_states(tmp_path / "states")
    net.save_parameters(tmp_path / "weights")
    (loaded := Projection()).load_parameters(tmp_path / "weights")
    net.hybridize()
    expected = float(net(x))
    net.export(tmp_path / "net")
    files = tmp_path / "net-symbol.json", "data", tmp_path / "net-0000.params"
    for other in (loaded, gluon.SymbolBlock.imports(*files), pickle.loads(pickle.dumps(net))):
        result = other(x)
        assert (type(result), result.shape) == (np.ndarray, ())
        assert float(result) == pytest.approx(expected)


@pytest.mark.parametrize("options", [{}, {"num_workers": 1}, {"num_workers": 1, "thread_pool": 1}])
def test_loaders(options):
    x = values((4, 2))
    dataset = gluon.data.ArrayDataset(np.array(x), np.arange(4), x)
    (batch,) = gluon.data.DataLoader(dataset, 4, **options)
    assert_alike(batch, map(mx.nd.array, (x, range(4), x)))


@pytest.mark.parametrize(
    "make",
    [
        lambda: transforms.Compose([transforms.ToTensor(), transforms.Normalize(0.5, 2)]),
        lambda: transforms.Compose([transforms.ToTensor(), transforms.Rotate(30)]),
        lambda: transforms.Resize(4),
        lambda: transforms.CenterCrop(3),
        lambda: transforms.CropResize(1, 1, 4, 4, 2),
        lambda: transforms.RandomResizedCrop(3, (1, 1), (1, 1)),
        lambda: transforms.RandomColorJitter(0.5, 0.5, 0.5, 0.5),
    ],
)
def test_transforms(make):
    picture = np.array(values((6, 6, 3)) * 255, dtype="uint8")
    mx.random.seed(0)
    result = make()(picture)
    npx.reset_np()
    mx.random.seed(0)
    assert_alike([result], [make()(picture.as_nd_ndarray())])


def test_utilities_and_metrics():
    parts = gluon.utils.split_and_load(numpy.array([[3.0], [4.0]]), [mx.cpu(0), mx.cpu(1)])
    assert gluon.utils.clip_global_norm(parts, 1) == 5
    assert_alike(parts, [mx.nd.array([[0.6]]), mx.nd.array([[0.8]])])
    metric = mx.metric.create(["accuracy", "loss"])
    metric.update([np.array([0, 0])], [np.array([[1, 0], [0, 2]])])
    assert metric.get()[1] == [0.5, 0.75]


def test_the_helpers_for_tests():
    helpers, x = mx.test_utils, np.array(values((2, 3)))
    helpers.check_gluon_hybridize_consistency(Own, [x], lambda x: x + x)
    with pytest.raises(AssertionError, match="differ"):
        helpers.check_gluon_hybridize_consistency(Own, [x], lambda x: x)
    symmetric = helpers.new_sym_matrix_with_real_eigvals_nd((2, 3, 3))
    numpy.testing.assert_allclose(symmetric, symmetric.mT, atol=1e-12)
    assert not numpy.linalg.eigvals(helpers.new_matrix_with_real_eigvals_nd((2, 3, 3))).imag.any()
