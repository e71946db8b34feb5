"""Training goes on from saved states as if unbroken: elsewhere, and with users' own optimizers."""

import collections
import contextlib
import dataclasses
import enum
import fractions
import functools
import logging
import pathlib
import pickle
import random
import types

import numpy as np
import pytest

import mxfront as mx
from mxfront import gluon
from tests.module.networks import batches, by_name, head

NAMES = sorted(set(mx.optimizer.Optimizer.opt_registry) - {"sgld"})


def options_for(name):
    options = {"lr_scheduler": mx.lr_scheduler.FactorScheduler(2, 0.5, base_lr=0.1)}
    options |= {"momentum": 0.5} if "sgd" in name or name in ("nag", "lars") else {}
    if name == "lars":  # As in MXNet, the correction depends on how updates are grouped.
        options["momentum_correction"] = False
    return options | ({"batch_scale": 2} if name == "lbsgd" else {})


def weights_on(devices, names=("a", "b")):
    params = {name: gluon.Parameter(name, shape=(1, 2)) for name in names}
    for number, param in enumerate(params.values()):
        param.initialize(mx.init.Constant(number + 1), [mx.cpu(i) for i in devices])
    return params


def run(params, trainer, steps=3):
    for _ in range(steps):
        with mx.autograd.record():
            copies = [param.list_data() for param in params.values()]
            losses = [x * x / len(each) for each in copies for x in each]
        mx.autograd.backward(losses)
        trainer.step(1)
    return [param.list_data()[-1].asnumpy() for param in params.values()]


def assert_resumes(folder, make, before, after, **options):
    """Train the parameters `before`, and check that `after` go on from there as they do."""
    trainer = gluon.Trainer(before, make(), **options)
    for param, values in zip(after.values(), run(before, trainer), strict=True):
        param.set_data(values)
    trainer.save_states(folder / "states")
    resumed = gluon.Trainer(after, make(), **options)
    resumed.load_states(folder / "states")
    resumed.save_states(folder / "states")
    resumed.load_states(folder / "states")
    np.testing.assert_allclose(run(after, resumed), run(before, trainer), rtol=1e-5, atol=1e-7)
    return resumed.optimizer


def maker(name):
    return lambda: mx.optimizer.create(name, **options_for(name))


@pytest.mark.parametrize("on_store", [True, False])
@pytest.mark.parametrize(("before", "after"), [([0], [1]), ([1], [0, 2]), ([3, 1], [2])])
@pytest.mark.parametrize("name", NAMES)
def test_a_trainer_resumes_on_other_contexts(tmp_path, name, before, after, on_store):
    before, after = weights_on(before), weights_on(after)
    assert_resumes(tmp_path, maker(name), before, after, update_on_kvstore=on_store)


def test_states_follow_parameters_that_move():
    moved, kept = weights_on([0]), weights_on([0])
    trainers = [gluon.Trainer(params, "adam") for params in (moved, kept)]
    for _ in range(2):
        np.testing.assert_array_equal(*map(run, (moved, kept), trainers))
        for param in moved.values():
            param.reset_ctx(mx.cpu(1))


def test_states_follow_automatic_names_that_sort_the_other_way(tmp_path):
    before, after = weights_on([0], ["dense0", "dense1"]), weights_on([0], ["dense9", "dense10"])
    assert_resumes(tmp_path, maker("adam"), before, after)


@pytest.mark.parametrize("name", ["adam", "nadam", "sgd", "lbsgd"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((1, True), (2, True)),
        ((2, True), (1, True)),
        ((2, False), (3, False)),
        ((3, False), (2, True)),
    ],
)
def test_a_module_resumes_on_other_contexts(tmp_path, monkeypatch, name, before, after):
    def contexts(count, on_store):
        monkeypatch.setenv("MXNET_UPDATE_ON_KVSTORE", str(int(on_store)))
        return [mx.cpu(count + i) for i in range(count)]

    def fitted(module):
        settings = {"optimizer": name, "optimizer_params": options_for(name)}
        data = batches(mx, count=18)
        module.bind(data.provide_data, data.provide_label)
        if not module.params_initialized:
            module.init_params(by_name(mx))
        module.init_optimizer(**settings)
        for batch in data:
            module.forward_backward(batch)
            module.update()
        return module.get_params()[0]["fc2_weight"].asnumpy()

    unbroken = mx.mod.Module(head(mx, mx.sym.var("data")), context=contexts(*before))
    fitted(unbroken)
    unbroken.save_checkpoint(tmp_path / "net", 1, save_optimizer_states=True)
    resumed = mx.mod.Module.load(tmp_path / "net", 1, True, context=contexts(*after))
    np.testing.assert_allclose(fitted(resumed), fitted(unbroken), rtol=1e-4, atol=1e-6)


Pair = collections.namedtuple("Pair", "mean count")


class Kind(enum.Enum):
    SLOW = 1


@dataclasses.dataclass
class Tracker:
    mean: object


class Curve:
    def __call__(self, count):
        return 0.1 / (1 + count)

    def rate(self, count):
        return 0.2 / (1 + count)


def decay(start, count):
    return start / (1 + count)


class Nested(mx.lr_scheduler.LRScheduler):
    def __init__(self, *parts):
        super().__init__()
        self.parts = parts

    def __call__(self, count):
        return sum(part(count) for part in self.parts)


# Ways to keep an array in a state, and to get it back.
HOLDERS = {
    "dict": (lambda x: {"mean": x}, lambda state: state["mean"]),
    "named tuple": (lambda x: Pair(x, Kind.SLOW), lambda state: state.mean),
    "object": (Tracker, lambda state: state.mean),
    "namespace": (lambda x: types.SimpleNamespace(mean=x), lambda state: state.mean),
    "deque": (lambda x: collections.deque([x], 2), lambda state: state[0]),
    "mx.np": (lambda x: x.as_np_ndarray(), lambda state: state.as_nd_ndarray()),
}


class Own(mx.optimizer.Optimizer):
    def __init__(self, holder="dict", extra=None, **kwargs):
        super().__init__(**kwargs)
        self.holder, self.extra = holder, extra

    def create_state(self, index, weight):
        return HOLDERS[self.holder][0](mx.nd.zeros_like(weight))

    def update(self, index, weight, grad, state):
        self._update_count(index)
        mean = HOLDERS[self.holder][1](state)
        mean[:] = mean / 2 + grad * self.rescale_grad
        weight -= self._get_lr(index) * mean / self._index_update_count[index]


@contextlib.contextmanager
def dialect(is_numpy):
    mx.npx.set_np(is_numpy, is_numpy)
    try:
        yield
    finally:
        mx.npx.reset_np()


@pytest.mark.parametrize("is_numpy", [False, True])
@pytest.mark.parametrize("holder", HOLDERS)
def test_a_users_states_resume(tmp_path, holder, is_numpy):
    with dialect(is_numpy):
        assert_resumes(tmp_path, lambda: Own(holder), weights_on([0]), weights_on([1]))


@pytest.mark.parametrize("name", NAMES)
def test_every_optimizer_resumes_in_numpy_mode(tmp_path, name):
    with dialect(is_numpy=True):
        assert_resumes(tmp_path, maker(name), weights_on([0]), weights_on([1, 2]))


@pytest.mark.parametrize(
    "make",
    [
        Curve,
        lambda: Curve().rate,
        lambda: functools.partial(decay, 0.1),
        lambda: Nested(Curve(), mx.lr_scheduler.CosineScheduler(9, warmup_steps=2)),
        lambda: Nested(mx.lr_scheduler.PolyScheduler(9), mx.lr_scheduler.MultiFactorScheduler([2])),
    ],
)
def test_a_users_schedule_resumes(tmp_path, make):
    assert_resumes(tmp_path, lambda: Own(lr_scheduler=make()), weights_on([0]), weights_on([0]))


@pytest.mark.parametrize(
    "extra",
    [
        *(
            np.float32,
            np.dtype("f2"),
            np.bool_(True),
            np.array(["ab"]),
            1j,
            {1},
            range(3),
            Kind.SLOW,
        ),
        *(mx.cpu(1), pathlib.PurePath("logs"), fractions.Fraction(1, 3), logging.getLogger("own")),
        *(decay, np.sqrt, mx.nd.sqrt, Tracker, collections.defaultdict(list, a=[1]), float),
        gluon.Parameter("weight"),
    ],
    ids=lambda extra: type(extra).__name__,
)
def test_a_users_settings_come_back(tmp_path, extra):
    loaded = assert_resumes(tmp_path, lambda: Own(extra=extra), weights_on([0]), weights_on([0]))
    assert type(loaded.extra) is type(extra)
    assert loaded.extra == extra


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng, random.Random])
def test_a_users_random_stream_goes_on(make):
    saver, loader = (mx.optimizer.Updater(Own(extra=make(seed).random)) for seed in (0, 1))
    loader.set_states(saver.get_states(dump_optimizer=True))
    assert loader.optimizer.extra() == saver.optimizer.extra()


def test_what_would_not_load_is_not_saved():
    updater = mx.optimizer.Updater(Own())
    updater.states[0] = pathlib.PurePath("logs")
    with pytest.raises(mx.MXNetError, match="would not load again: it names pathlib"):
        updater.get_states()


class Call:
    def __init__(self, function, *arguments):
        self.call = function, arguments

    def __reduce__(self):
        return self.call


@pytest.mark.parametrize(
    "content",
    [Call(decay, 1, 1), Call(getattr, Own(), "__class__"), Call(getattr, Own(), "update"), Curve()],
)
def test_a_file_cannot_call_the_programs_code(content):
    with pytest.raises(mx.MXNetError, match="it names"):
        mx.optimizer.Updater(Own()).set_states(pickle.dumps({0: content}))


@pytest.mark.parametrize("name", NAMES)
def test_contexts_that_update_apart_stay_alike(name):
    params = weights_on([0, 1])
    optimizer = mx.optimizer.create(name, **options_for(name))
    run(params, gluon.Trainer(params, optimizer, update_on_kvstore=False), steps=6)
    for param in params.values():
        np.testing.assert_array_equal(*param.list_data())


@pytest.mark.parametrize("on_store", [True, False])
def test_a_context_that_did_not_use_a_parameter_adds_nothing(on_store):
    (param,) = weights_on([0, 1], ["a"]).values()
    trainer = gluon.Trainer([param], "sgd", {"learning_rate": 1}, update_on_kvstore=on_store)
    for count in (2, 1):
        with mx.autograd.record():
            losses = [x * 1 for x in param.list_data()[:count]]
        mx.autograd.backward(losses)
        trainer.step(1, ignore_stale_grad=True)
    assert [x.tolist() for x in param.list_data()] == [[[-2, -2]]] * 2
