"""A checkpoint gives the model that was saved, or an error: never zeros, nor parts of two."""

import itertools
import os
import warnings

import numpy as np
import pytest

import mxfront as mx
from mxfront import gluon
from mxfront._cli import main
from tests.module.networks import batches, by_name, first_batch, mlp, ready

SHAPES = [("data", (6, 5))]


def predicted(module):
    batch = mx.io.DataBatch(first_batch(mx).data, bucket_key=1, provide_data=SHAPES)
    module.forward(batch)
    return module.get_outputs()[0]


def loaded_module(prefix):
    module = mx.mod.Module.load(prefix, 0, label_names=None)
    module.bind(SHAPES, for_training=False)
    return module


def filled_module(prefix):
    symbol, *params = mx.model.load_checkpoint(prefix, 0)
    module = mx.mod.Module(symbol, label_names=None)
    module.bind(SHAPES)
    module.set_params(*params, allow_missing=True)
    return module


def through_init_params(prefix):
    symbol, *params = mx.model.load_checkpoint(prefix, 0)
    module = mx.mod.Module(symbol, label_names=None)
    module.bind(SHAPES)
    module.init_params(None, *params, allow_missing=True)
    return predicted(module)


def through_a_second_binding(prefix):
    module = loaded_module(prefix)
    module.bind(SHAPES, force_rebind=True)
    return predicted(module)


def through_a_second_checkpoint(prefix):
    filled_module(prefix).save_checkpoint(prefix, 0)
    return predicted(loaded_module(prefix))


def through_a_borrower(prefix):
    lender = loaded_module(prefix)
    module = mx.mod.Module(lender.symbol, label_names=None)
    module.bind(SHAPES, for_training=False, shared_module=lender)
    return predicted(module)


def through_buckets(prefix):
    symbol, *params = mx.model.load_checkpoint(prefix, 0)
    module = mx.mod.BucketingModule.load_dict({}, lambda _: (symbol, ["data"], []), 2, *params)
    module.bind(SHAPES, for_training=False)
    return predicted(module)


def through_feed_forward(prefix):
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return mx.model.FeedForward.load(prefix, 0).predict(first_batch(mx).data[0])


def through_an_executor(prefix):
    symbol, args, aux = mx.model.load_checkpoint(prefix, 0)
    executor = symbol.simple_bind(mx.cpu(), data=(6, 5))
    executor.copy_params_from(args)
    executor.copy_params_from({}, aux)
    return executor.reshape(data=(6, 5)).forward(data=first_batch(mx).data[0])[0]


def through_a_block(prefix):
    files = f"{prefix}-symbol.json", ["data", "softmax_label"], f"{prefix}-0000.params"
    batch = first_batch(mx)
    return gluon.SymbolBlock.imports(*files, allow_missing=True)(*batch.data, *batch.label)


ROUTES = {
    "load": lambda prefix: predicted(loaded_module(prefix)),
    "set_params": lambda prefix: predicted(filled_module(prefix)),
    **{name: each for name, each in globals().items() if name.startswith("through_")},
}


def saved_without(name, folder):
    args, aux = ({k: v for k, v in each.items() if k != name} for each in ready(mx).get_params())
    mx.model.save_checkpoint(folder / "net", 0, mlp(mx), args, aux)
    return folder / "net"


@pytest.mark.parametrize("route", ROUTES)
class TestEveryRoute:
    @pytest.mark.parametrize("name", ["fc1_weight", "fc2_bias", "bn_moving_var"])
    def test_a_missing_weight_is_named(self, tmp_path, route, name):
        with pytest.raises(RuntimeError, match=name):
            ROUTES[route](saved_without(name, tmp_path))

    def test_weights_that_are_zero_and_a_missing_label_are_no_fault(self, tmp_path, route):
        sums = np.asarray(ROUTES[route](saved_without(None, tmp_path))).sum(axis=1)
        np.testing.assert_allclose(sums, 1, rtol=1e-5)


def test_a_label_of_any_name_needs_no_value(tmp_path):
    net = mx.sym.LinearRegressionOutput(mx.sym.var("data"), mx.sym.var("price") * 2)
    mx.model.save_checkpoint(tmp_path / "net", 0, net, {}, {})
    module = mx.mod.Module.load(tmp_path / "net", 0, label_names=None)
    module.bind(SHAPES, for_training=False)
    np.testing.assert_array_equal(predicted(module), first_batch(mx).data[0])


def test_the_command_line_names_a_missing_weight_of_any_name(tmp_path, capsys):
    net = mx.sym.var("data") * mx.sym.var("gain") + mx.sym.var("shift")
    mx.model.save_checkpoint(tmp_path / "net", 0, net, {"shift": mx.nd.ones(2)}, {})
    np.save(tmp_path / "x.npy", np.ones(2))
    assert main(["predict", str(tmp_path / "net"), str(tmp_path / "x.npy")]) != 0
    assert "gain" in capsys.readouterr().err


def test_a_missing_weight_may_be_given_later(tmp_path):
    module = loaded_module(saved_without("fc2_bias", tmp_path))
    module.set_params({"fc2_bias": mx.nd.zeros(3)}, {}, allow_missing=True)
    np.testing.assert_array_equal(predicted(module), ready(mx).predict(first_batch(mx).data[0]))


def test_fit_starts_afresh_what_was_allowed_to_be_missing(tmp_path):
    symbol, *params = mx.model.load_checkpoint(saved_without("fc2_weight", tmp_path), 0)
    module = mx.mod.Module(symbol)
    module.bind(SHAPES, [("softmax_label", (6,))])
    module.set_params(*params, allow_missing=True)
    still = {"learning_rate": 0}
    module.fit(batches(mx), num_epoch=1, initializer=by_name(mx), optimizer_params=still)
    for name, weight in ready(mx).get_params()[0].items():
        np.testing.assert_array_equal(module.get_params()[0][name], weight)


# Each writer saves a model in which a number stands both in the weights and in the other files.
# Its reader returns the number from each of them.


def graph_of(number):
    return mx.sym.broadcast_mul(mx.sym.var("data"), mx.sym.var("w", shape=(1,))) + number


def numbers_in(run):
    offset, total = (run(mx.nd.full((1, 1), x)).item() for x in (0, 1))
    return {offset, total - offset}


def module_of(number, module):
    module.bind([("data", (1, 1))])
    module.set_params({"w": mx.nd.array([number])}, {})
    return module


def write_module(prefix, number):
    module = module_of(number, mx.mod.Module(graph_of(number), label_names=None))
    module.init_optimizer()
    module._updater.states[0] = mx.nd.array([number])
    module.save_checkpoint(prefix, 0, save_optimizer_states=True)


def read_module(prefix):
    module = mx.mod.Module.load(prefix, 0, load_optimizer_states=True, label_names=None)
    module.bind([("data", (1, 1))])
    module.init_optimizer()
    return numbers_in(module.predict) | {module._updater.states[0].item()}


def write_buckets(prefix, number):
    module = mx.mod.BucketingModule(lambda _: (graph_of(number), ["data"], []), 1)
    module_of(number, module).save_checkpoint(prefix, 0)


def read_buckets(prefix):
    module = mx.mod.BucketingModule.load(prefix, 0, lambda _: (graph_of(0), ["data"], []), 1)
    module.bind([("data", (1, 1))])
    return numbers_in(module._curr_module.predict)


def block_of(number):
    block = gluon.SymbolBlock(graph_of(number), mx.sym.var("data"))
    block.initialize()
    block.params["w"].set_data(mx.nd.array([number]))
    block(mx.nd.ones((1, 1)))
    return block


def read_block(prefix):
    files = f"{prefix}-symbol.json", "data", f"{prefix}-0000.params"
    return numbers_in(gluon.SymbolBlock.imports(*files))


def read_file_by_file(prefix):
    graph, weight = mx.sym.load(f"{prefix}-symbol.json"), mx.nd.load(f"{prefix}-0000.params")
    return numbers_in(lambda data: graph.eval(data=data, w=weight["arg:w"])[0])


def write_outline(prefix, number):
    block = gluon.nn.Dense(1, in_units=1, use_bias=False)
    block.initialize(mx.init.Constant(number))
    block.hybridize(number == 2)
    block(mx.nd.ones((1, 1)))
    block.save(prefix)


def read_outline(prefix):
    block = gluon.nn.Dense(1, in_units=1, use_bias=False)
    block.load(prefix)
    return {block.weight.data().item(), 1 + block._active}


WRITERS = {
    "module": (write_module, read_module),
    "buckets": (write_buckets, read_buckets),
    "export": (lambda prefix, number: block_of(number).export(prefix), read_block),
    "file by file": (write_module, read_file_by_file),
    "outline": (write_outline, read_outline),
}


def is_stopped(work, renames, stop):
    """Run `work` in a child that calls `stop` in place of a rename. Tell whether it came to it."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        child = os.fork()
    if child == 0:
        count, rename = itertools.count(), os.replace
        os.replace = lambda *paths: stop() if next(count) == renames else rename(*paths)
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] != 0


def kill():
    os._exit(1)


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("stop", [kill, interrupt])
@pytest.mark.parametrize("writer", WRITERS)
def test_a_save_that_is_stopped_leaves_the_old_model_or_the_new(tmp_path, writer, stop):
    write, read = WRITERS[writer]
    prefix, found = tmp_path / "net", []
    for renames in range(10):
        write(prefix, 1)
        stopped = is_stopped(lambda: write(prefix, 2), renames, stop)
        found += read(prefix)
        assert len(found) == renames + 1
        if stop is interrupt or not stopped:  # Then MXNet can read the files too.
            assert not any(b"cut short" in path.read_bytes() for path in tmp_path.glob("net*"))
        if not stopped:
            break
    assert found == sorted(found)
    assert (found[0], found[-2], stopped) == (1, 2, False)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("renames", range(3))
def test_a_killed_save_leaves_an_earlier_epoch_its_graph(tmp_path, renames):
    block_of(1).export(tmp_path / "net")
    assert is_stopped(lambda: block_of(2).export(tmp_path / "net", 1), renames, kill)
    assert read_block(tmp_path / "net") == {1}
