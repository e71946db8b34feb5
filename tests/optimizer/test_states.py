"""Saved states: MXNet's load, a resumed training equals an unbroken one, and no code is run."""

import os
import pickle
import struct
from pathlib import Path

import numpy as np
import pytest

import mxfront as mx
from tests.gluon.test_trainer import adam, parameters, run
from tests.optimizer import written_by_mxnet
from tests.oracle import assert_same
from tests.oracle.answers import snapshot


class Tabled(mx.optimizer.SGD):
    def __init__(self, table, **kwargs):
        super().__init__(**kwargs)
        self.table = table


class Unrelated:
    def __call__(self, num_update):
        return 1 / (1 + num_update)


def constant(num_update):
    return 0.5


def loaded(data, **options):
    updater = mx.optimizer.Updater(mx.optimizer.SGD(**options))
    updater.set_states(data)
    return updater


@pytest.mark.parametrize("writer", ["MXNet", "mxfront 5acc0e4"])
@pytest.mark.parametrize("name", written_by_mxnet.TRAININGS)
def test_training_goes_on_from_a_stored_file(name, writer, tmp_path):
    data, sequel = written_by_mxnet.cases.recorded(name)
    if writer != "MXNet":
        data = (Path(__file__).parent / "released" / f"{name}.states").read_bytes()
    (tmp_path / "states").write_bytes(data)
    params, earlier = written_by_mxnet.begun(mx, name)
    trainer = mx.gluon.Trainer(params, "sgd", {"rescale_grad": earlier._scale})
    trainer.load_states(tmp_path / "states")
    assert_same(snapshot(run(mx, params, trainer, 3)), sequel, rtol=1e-5)


NAMES = sorted(set(mx.optimizer.Optimizer.opt_registry) - {"sgld", "groupadagrad"})


@pytest.mark.parametrize(
    ("name", "devices", "on_store"),
    [(name, devices, True) for name in NAMES for devices in (1, 2)]
    + [(name, 2, False) for name in NAMES],
)
def test_resumed_training_equals_unbroken(name, devices, on_store, tmp_path):
    def training(resumed):
        params = parameters(mx, devices)
        options = adam(mx) | ({"momentum": 0.5} if "sgd" in name or name in "nag lars" else {})
        trainer = mx.gluon.Trainer(params, name, options, update_on_kvstore=on_store)
        run(mx, params, trainer, 3)
        if resumed:
            trainer.save_states(tmp_path / "states")
            trainer = mx.gluon.Trainer(params, "sgd", {"rescale_grad": 3}, "local", None, on_store)
            trainer.load_states(tmp_path / "states")
        return run(mx, params, trainer, 3)

    np.testing.assert_array_equal(training(True), training(False))


def test_a_users_optimizer_loads_with_its_numpy_values():
    table = np.arange(6, dtype=">f4").reshape(2, 3).T
    updater = mx.optimizer.Updater(Tabled(table, wd=np.float32(0.5)))
    for _ in range(2):
        updater = loaded(updater.get_states(dump_optimizer=True))
        assert (type(updater.optimizer), updater.optimizer.wd) == (Tabled, 0.5)
        np.testing.assert_array_equal(updater.optimizer.table, table)


@pytest.mark.parametrize("schedule", [Unrelated(), constant])
def test_a_schedule_of_any_kind_loads_where_it_is_in_use(schedule):
    data = mx.optimizer.Updater(mx.optimizer.SGD(lr_scheduler=schedule)).get_states(True)
    assert loaded(data, lr_scheduler=schedule).optimizer.learning_rate == schedule(0)
    with pytest.raises(mx.MXNetError, match=r"it names tests\.optimizer\.test_states"):
        loaded(data)


def test_an_earlier_releases_layout_loads():
    """It has another module's name, the parameters, and no counts by device."""
    data = (
        b"((dcmxnet.optimizer\nAdam\n)\x81(Vlr\nF0.5\nVlr_scheduler\nNVnum_update\nI7\n"
        b"V_index_update_count\n(I0\nI7\nd"
        b"Vparam_dict\n(I0\ncmxnet.gluon.parameter\nParameter\n)\x81(dbddbt."
    )
    optimizer = loaded(data).optimizer
    assert (type(optimizer), optimizer.lr, optimizer.param_dict) == (mx.optimizer.Adam, 0.5, {})
    assert optimizer._all_index_update_counts == {0: {0: 7}}


def test_no_code_is_run(tmp_path):
    class Maker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(mx.MXNetError, match="mkdir"):
        loaded(pickle.dumps({0: Maker()}))
    assert not (tmp_path / "made").exists()


def test_no_class_is_altered():
    loaded(b"cmxnet.optimizer.optimizer\nSGD\n(N(Vupdate\nNdtb0}.")
    assert mx.optimizer.SGD.update is not None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "cannot load"),
        (b"<html>", "a web page"),
        (pickle.dumps([1]), "it holds a list"),
        (pickle.dumps({0: np.array([None])}), "numeric dtype"),
        (b"cbuiltins\nbytearray\n(I1000000000000\ntR.", "cannot load"),
        (b"\x80\x04\x8e" + struct.pack("<Q", 2**40), "cannot load"),
        (b"}r" + struct.pack("<I", 2**31) + b".", "out of range"),
    ],
)
def test_bad_states_are_refused(data, cause):
    with pytest.raises(mx.MXNetError, match=cause):
        loaded(data)


def test_a_cut_file_is_named_and_changes_nothing(tmp_path):
    params, trainer = written_by_mxnet.begun(mx, "adam")
    path, optimizer = tmp_path / "cut.states", trainer.optimizer
    trainer.save_states(path)
    whole = path.read_bytes()
    for size in range(0, len(whole), 37):
        path.write_bytes(whole[:size])
        with pytest.raises(mx.MXNetError, match=r"cut\.states"):
            trainer.load_states(path)
    assert trainer.optimizer is optimizer
    sequel = written_by_mxnet.cases.recorded("adam")[1]
    assert_same(snapshot(run(mx, params, trainer, 3)), sequel, rtol=1e-5)


def test_a_failed_save_keeps_the_old_file(tmp_path):
    trainer = mx.gluon.Trainer(parameters(mx), "sgd", {"lr_scheduler": lambda count: 1})
    (tmp_path / "states").write_bytes(b"old")
    with pytest.raises((pickle.PicklingError, AttributeError)):
        trainer.save_states(tmp_path / "states")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
