"""Writes while recording, and writes to what a tape holds, against finite differences."""

import copy
import tracemalloc

import numpy as np
import pytest

import mxfront as mx
from mxfront import array_api as xp
from mxfront import autograd, nd

START = np.array([[0.3, -1.2, 0.8], [1.5, 0.6, -0.4], [-0.7, 1.1, 0.2]])
WEIGHTS = np.cos(np.arange(9.0)).reshape(3, 3)
DIALECTS = {
    "nd": lambda values: nd.array(values, dtype="float64"),
    "np": lambda values: mx.np.array(values, dtype="float64"),
    "array_api": lambda values: xp.asarray(np.array(values, "float64")),
}
each_dialect = pytest.mark.parametrize("make", DIALECTS.values(), ids=DIALECTS)


def differences(function, at=START):
    """The gradient of a function that gives a number."""
    steps = 1e-6 * np.eye(at.size).reshape(-1, *at.shape)
    return np.reshape([(function(at + s) - function(at - s)) / 2e-6 for s in steps], at.shape)


def run(source, x, make):
    scope = {"x": x, "y": x * 1.5, "z": make(np.zeros((3, 3))), "make": make, "xp": xp, "np": np}
    exec(source, scope)
    return ((scope["y"] * scope["y"] + scope["z"]) * make(WEIGHTS)).sum()


def check(source, make):
    x = make(START)
    x.attach_grad()
    with autograd.record():
        total = run(source, x, make)
    total.backward()
    # Off the tape, the same writes are plain ones.
    assert float(total) == pytest.approx(float(run(source, make(START), make)))
    expected = differences(lambda at: float(run(source, make(at), make)))
    np.testing.assert_allclose(x.grad.asnumpy(), expected, rtol=1e-5, atol=1e-5)


@each_dialect
@pytest.mark.parametrize(
    "source",
    [
        "y *= y; y -= x; y /= 3; y += x[0]",
        "y %= 0.57",
        "z += x; z *= x",
        "y[0] = 2",
        "y[...] = 2",
        "y[:] = x[0]",
        "y[:, 1] = x[0] * x[1]",
        "y[1:] = y[:-1]",
        "y[::-1] = y",
        "y[1:] *= y[:-1]",
        "y[0] += x[1]; y[:, 2] *= x[2]; y[1, 1] *= y[0, 0]",
        "y[[0, 2, 0]] = x",
        "y[[0, 0], [1, 1]] = x[2, :2]",
        "y[np.eye(3, dtype=bool)] = x[0]",
        "y[np.zeros((3, 3), bool)] = x[0, 0]",
        "y[0] = x[1][None, None]",
        "y[:2] = [x[2], x[1]]",
        "row = y[0]; row[:] = 0",
        "row = y[1]; y *= x; z[2] = row",
        "row, same = y[1], y[1:][0]; row *= x[0]; z[0] = same",
        "row = z[1]; z[...] = x * x; y[0] = row",
        "row = z[1]; row[1:] = x[0, :2]",
        "flat = y.reshape(-1); flat[[1, 5]] = x[0, :2]; z[0] = flat[:3]",
        "for i in (1, 2): z[i] = z[i - 1] * x[i] + y[i]",
        "other = y.as_np_ndarray(); other *= other",
        "other = z.as_nd_ndarray(); other[0] = x[1].as_nd_ndarray()",
        "(x * x).copyto(z); (y * z).copyto(y)",
        "low = x.astype('float32').astype('float64') * 0; y[0] = x[1] + low[0]",
    ],
)
def test_a_write_is_part_of_the_function(source, make):
    check(source, make)


@pytest.mark.parametrize(
    ("dialect", "source"),
    [
        ("nd", "import mxfront as mx; mx.nd.tanh(y, out=y); mx.nd.exp(y[0], out=z[1])"),
        ("np", "import mxfront as mx; mx.np.tanh(y, out=y); mx.np.sum(y, 0, out=z[1])"),
        ("np", "y **= 2; y.sort(); z.fill(x[0, 0]); y @= x"),
        ("array_api", "column = y[:, 1]; column *= x[0]; z[0] = y.T[1]"),
        ("array_api", "turned = y.T; turned[0] = x[1]; y *= 2; z += turned"),
        ("array_api", "back = xp.flip(z); back[0, ::2] = x[1, :2]; y += back"),
        ("array_api", "d = y.diagonal(); y[0] = x[0] * x[1]; z[0] = d"),
        ("array_api", "for row in xp.unstack(y, axis=1): row *= row"),
        ("array_api", "np.rot90(y)[0] = x[0]; np.hsplit(z, 3)[1][...] = x[:, :1]"),
        ("array_api", "y[0, 0], y[1, 1] = y[1, 1], y[0, 0]; total = y[0, 1]; total += y[2, 2]"),
        ("array_api", "y = (z * 1).T.detach(); y[0] = x[0]; part = y[1:, ::-1]; part *= x[1]"),
    ],
)
def test_a_dialects_own_ways_to_write(dialect, source):
    check(source, DIALECTS[dialect])


def random_program(random):
    """Lines that take views of `y` and `z`, and write to them and from them."""
    keys = ["0", "-1", ":", "::-1", ":, 0", ":, 2", "[2, 0, 2], [1, 1, 1]", "..., ::-1"]
    matrices, vectors, lines = ["y", "z"], ["y[1]", "z[0]"], []
    for number in range(8):
        part = f"{random.choice(matrices)}{random.choice(['', '.T'])}[{random.choice(keys)}]"
        is_matrix = part.endswith(("[:]", "::-1]"))
        (matrices if is_matrix else vectors).append(f"v{number}")
        lines.append(f"v{number} = {part}")
        kind = matrices if random.random() < 0.4 else vectors
        value = random.choice([*kind, *vectors, "x[2]", "0.5"])
        lines.append(f"{random.choice(kind)}{random.choice(['[...] =', ' +=', ' *='])} {value}")
    return "\n".join([*lines, f"z = z + {random.choice(vectors)} * {random.choice(matrices)}"])


@each_dialect
@pytest.mark.parametrize("seed", range(15))
def test_random_programs(seed, make):
    source = random_program(np.random.default_rng(seed))
    check(source, make)
    if make is DIALECTS["array_api"]:
        # NumPy misses an overlap between vectors of unequal strides.
        expected = run(source.replace("] = ", "] = 1 * "), START, np.array)
        assert float(run(source, make(START), make)) == pytest.approx(expected)


@each_dialect
def test_second_derivative_through_writes(make):
    x = make([0.5, 2.0])
    x.attach_grad()
    with autograd.record():
        y = x * x
        first = y[:1]
        first *= x[:1]
        (slope,) = autograd.grad(y, [x], create_graph=True)
    slope.backward()
    assert (slope.tolist(), x.grad.tolist()) == ([0.75, 4], [3, 2])


@each_dialect
def test_a_variable_is_not_written_while_recording(make):
    x = make([1, 2])
    x.attach_grad()
    with autograd.record():
        for target in (x, x[:1], x.as_np_ndarray()):
            with pytest.raises(mx.MXNetError, match="gradient attached"):
                target += 1
    assert x.tolist() == [1, 2]


def _optimize(values):
    mx.optimizer.get_updater(mx.optimizer.SGD(momentum=0.9))(0, values + 1, values)


WRITERS = {
    "fill": lambda a: a.__setitem__(..., 7),
    "add": lambda a: a.__iadd__(3),
    "modulo": lambda a: a.__imod__(0.1),
    "view": lambda a: a[1:].__imul__(5),
    "indices": lambda a: a.__setitem__([0, 1], 9.0),
    "detached": lambda a: a.detach().__setitem__(0, 9),
    "out": lambda a: nd.sin(a, out=a),
    "copyto": lambda a: (a + 1).copyto(a),
    "state": lambda a: nd.sgd_mom_update(a + 1, a + 2, a, lr=1, momentum=0.5),
    "optimizer": _optimize,
    "asarray": lambda a: np.asarray(a).fill(7),
    "dlpack": lambda a: np.from_dlpack(a).fill(7),
    "numpy": lambda a: np.copyto(a.as_np_ndarray(), 7),
}


@pytest.mark.parametrize("size", [2, 40_000])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_later_write_leaves_the_gradient_alone(writer, size):
    x, scale = nd.full(size, 0.5), nd.full(size, 3)
    x.attach_grad()
    with autograd.record():
        y = nd.exp(x * x * scale)
    for each in (x, scale, y):
        before = each.asnumpy()
        WRITERS[writer](each)
        assert (each.asnumpy() != before).any()
    y.backward()
    np.testing.assert_allclose(x.grad.asnumpy(), 3 * np.exp(0.75), rtol=1e-6)


@pytest.mark.parametrize("lent", [False, True])
def test_memory_that_another_library_holds_already(lent):
    x, values = nd.ones(2), np.full(2, 3, "float32")
    scale = nd.array(values) if lent else nd.from_dlpack(values)
    values = np.asarray(scale) if lent else values
    x.attach_grad()
    with autograd.record():
        y = x * scale
    values[:] = 100
    y.backward()
    assert (scale.tolist(), x.grad.tolist()) == ([100, 100], [3, 3])


@pytest.mark.parametrize("hybrid", [False, True])
def test_buffers_that_are_refilled_between_forward_passes(hybrid):
    net, loss = mx.gluon.nn.Dense(3, in_units=3), mx.gluon.loss.SoftmaxCrossEntropyLoss()
    net.initialize()
    net.hybridize(hybrid)

    def gradient(batch):
        with autograd.record():
            losses = [loss(net(data), label) for data, label in map(batch, range(3))]
        autograd.backward(losses)
        return net.weight.grad().asnumpy()

    def refilled(i, data=nd.zeros((1, 3)), label=nd.zeros(1)):  # noqa: B008
        data[:], label[:] = START[i], i
        return data, label

    expected = gradient(lambda i: (nd.array(START[i : i + 1]), nd.array([i])))
    np.testing.assert_array_equal(gradient(refilled), expected)


class Square(autograd.Function):
    def forward(self, x):
        self.kept = x
        self.save_for_backward(x)
        return x * x

    def backward(self, dy):
        return dy * (self.kept + self.saved_tensors[0])


@mx.operator.register("square_of_kept")
class SquareProp(mx.operator.CustomOpProp):
    class Computation(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            self.kept = in_data[0]
            out_data[0][:] = in_data[0] ** 2

        def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
            in_grad[0][:] = out_grad[0] * (self.kept + in_data[0])
            in_data[0][:] = 0

    def create_operator(self, ctx, shapes, dtypes):
        return self.Computation()


@pytest.mark.parametrize(
    "square", [lambda x: Square()(x) * 1, lambda x: nd.Custom(x, op_type="square_of_kept")]
)
@pytest.mark.parametrize("overwritten", [False, True])
def test_what_a_users_own_step_keeps(square, overwritten):
    x = nd.array([0.5])
    x.attach_grad()
    with autograd.record():
        y = nd.exp(x)
        z = square(y)
    if overwritten:
        y[:] = 100
    z.backward()
    assert x.grad.item() == pytest.approx(2 * np.e)


def gluon_step(hybrid):
    net = mx.gluon.nn.Dense(1000, in_units=1000)
    net.initialize()
    net.hybridize(hybrid)
    trainer = mx.gluon.Trainer(net.collect_params(), "sgd")
    x = nd.ones((2, 1000))
    x.attach_grad()
    with autograd.record():
        loss = net(x).sum()
    loss.backward()
    return lambda: (trainer.step(2), loss)


def module_step():
    net = mx.sym.SoftmaxOutput(mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=1000))
    module = mx.mod.Module(net, label_names=net.list_arguments()[-1:])
    module.bind([("data", (2, 1000))], [(net.list_arguments()[-1], (2,))], inputs_need_grad=True)
    module.init_params()
    module.init_optimizer()
    module.forward_backward(mx.io.DataBatch([nd.ones((2, 1000))], [nd.zeros(2)]))
    return module.update


@pytest.mark.parametrize("make", [lambda: gluon_step(False), lambda: gluon_step(True), module_step])
def test_a_training_step_keeps_no_copy_of_the_weights(make):
    update = make()
    tracemalloc.start()
    try:
        update()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 1000 * 1000


@pytest.mark.parametrize(
    ("dialect", "source"),
    [
        ("nd", "mx.nd.array([x[0], x[1] * x[2]], dtype='float64')"),
        ("nd", "mx.nd.full((2, 2), x[0, 1], dtype='float64')"),
        ("np", "mx.np.array(x, ndmin=3)"),
        ("np", "mx.np.array([[x[0, 0], 2.5, x[0, 1]], x[1]], dtype='float64', ndmin=3)"),
        ("np", "mx.np.asarray((x[0], x[2]), dtype='float64')"),
        ("np", "mx.np.sin([[x[0, 0]], [x[1, 1]]])"),
        ("np", "mx.np.full((2, 2), [x[0, 0], x[1, 1]], dtype='float64')"),
        ("np", "mx.np.full_like(x, x[0, 0])"),
        ("np", "mx.np.arange(x[0, 0], 2.0, x[1, 1], dtype='float64')"),
        ("np", "mx.np.linspace(x[0], x[1, 1], 4, endpoint=False, dtype='float64', axis=1)"),
        ("np", "mx.np.logspace(x[0, 0], 1, 3, base=x[1, 0], dtype='float64')"),
        ("np", "mx.np.clip(x, x[0, 1] / 2, x[1, 0] / 2)"),
        ("array_api", "xp.asarray([[x[0, 0], 1], x[1, :2]])"),
        ("array_api", "xp.add([x[0, 0], x[1, 1], 2], x)"),
        ("array_api", "xp.arange(x[0, 0], 2, x[1, 1])"),
        ("array_api", "xp.linspace(x[0, 0], x[2, 1], 5)"),
        ("array_api", "copy.copy(x) * copy.deepcopy(x)"),
    ],
)
def test_constructors_keep_gradients(dialect, source):
    def total(x):
        return (eval(source, {"mx": mx, "xp": xp, "copy": copy, "x": x}) ** 2).sum()

    x = DIALECTS[dialect](START)
    x.attach_grad()
    with autograd.record():
        result = total(x)
    result.backward()
    expected = differences(lambda at: float(total(DIALECTS[dialect](at))))
    np.testing.assert_allclose(x.grad.asnumpy(), expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: nd.clip(x, x[0], 5),
        lambda x: nd.LeakyReLU(x, slope=x[0]),
        lambda x: nd.linspace(x[0], 3, 4),
        lambda x: mx.np.var(x.as_np_ndarray(), ddof=x.as_np_ndarray()[0]),
    ],
)
def test_an_argument_without_a_gradient_refuses_a_recorded_array(call):
    x = nd.array([1, 2])
    x.attach_grad()
    with autograd.record(), pytest.raises(mx.MXNetError, match="gradient"):
        call(x)
