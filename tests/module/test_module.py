"""What modules promise beyond MXNet's answers."""

import copy
import itertools
import logging
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mxfront as mx
from tests.module.networks import batches, by_name, first_batch, fitted, head, mlp, ready, rows


def plain(module):
    return {k: v.asnumpy().tolist() for params in module.get_params() for k, v in params.items()}


def step(module, batch):
    module.forward_backward(batch)
    module.update()


@pytest.mark.parametrize("told", [False, True])
@pytest.mark.parametrize("contexts", [1, 2])
@pytest.mark.parametrize(
    ("optimizer", "options"),
    [("sgd", {"momentum": 0.9}), ("adam", {}), ("nadam", {}), ("lars", {"momentum": 0.9})],
)
def test_resumed_training_equals_unbroken_training(tmp_path, told, contexts, optimizer, options):
    def train(module, begin, end):
        schedule = mx.lr_scheduler.FactorScheduler(3, 0.8)
        settings = options | {"lr_scheduler": schedule, "begin_num_update": 4 * begin * told}
        fitted(
            mx,
            module,
            batches(mx),
            begin_epoch=begin,
            num_epoch=end,
            optimizer=optimizer,
            optimizer_params=settings,
        )
        return module

    context = [mx.cpu(i) for i in range(contexts)]
    unbroken = train(mx.mod.Module(mlp(mx), context=context), 0, 4)
    train(mx.mod.Module(mlp(mx), context=context), 0, 2).save_checkpoint(tmp_path / "net", 2, True)
    loaded = mx.mod.Module.load(tmp_path / "net", 2, True, context=context)
    with pytest.warns(UserWarning, match="keeps its parameters"):
        train(loaded, 2, 4)
    assert plain(loaded) == plain(unbroken)


@pytest.mark.parametrize("allow_missing", [False, True])
def test_mismatched_weights_are_listed_and_none_is_set(allow_missing):
    module = ready(mx)
    before = plain(module)
    args, aux = ({k: v + 1 for k, v in params.items()} for params in module.get_params())
    args["fc2_bias"], aux["bn_moving_var"] = mx.nd.ones(7), mx.nd.ones((2, 2))
    listed = r"fc2_bias: expected \(3,\), got \(7,\)\s+bn_moving_var: expected \(4,\), got \(2, 2\)"
    with pytest.raises(mx.MXNetError, match=listed):
        module.set_params(args, aux, allow_missing=allow_missing)
    assert plain(module) == before


def test_missing_weights_are_listed():
    with pytest.raises(RuntimeError, match=r"fc1_weight \(4, 5\).*bn_moving_var \(4,\)"):
        ready(mx).set_params({}, {})


def test_training_goes_on_after_a_batch_without_labels():
    interrupted, steady = ready(mx), ready(mx)
    interrupted.predict(rows(4)[0])
    for module in (interrupted, steady):
        module.init_optimizer(optimizer_params={"rescale_grad": 1})
        step(module, first_batch(mx, 4))
    assert plain(interrupted) == plain(steady)


def test_binding_again_keeps_what_was_learnt():
    rebound, steady = ready(mx), ready(mx)
    for module in (rebound, steady):
        module.init_optimizer()
        step(module, first_batch(mx))
    rebound.bind([("data", (2, 5))], [("softmax_label", (2,))], False, force_rebind=True)
    assert plain(rebound) == plain(steady)


def test_the_store_takes_parameters_that_are_set_later():
    module = ready(mx, 2)
    module.init_optimizer(optimizer_params={"learning_rate": 0})
    module.set_params({"fc2_bias": mx.nd.array([1, 2, 3])}, {}, allow_missing=True)
    step(module, first_batch(mx))
    assert plain(module)["fc2_bias"] == [1, 2, 3]


def test_a_monitor_follows_a_reshape():
    module, monitor = ready(mx), mx.mon.Monitor(1, pattern="fc2_(output|bias)")
    module.install_monitor(monitor)
    monitor.tic()
    module.forward(first_batch(mx, 4))
    assert [name for _, name, _ in monitor.toc()] == ["fc2_output", "fc2_bias"]


def test_fit_logs_in_the_form_that_log_parsers_read(caplog):
    with caplog.at_level(logging.INFO):
        fitted(mx, mx.mod.Module(mlp(mx)), batches(mx), eval_data=batches(mx), num_epoch=1)
    assert [message.partition("=")[0] for message in caplog.messages] == [
        "Epoch[0] Train-cross-entropy",
        "Epoch[0] Time cost",
        "Epoch[0] Validation-cross-entropy",
    ]


def test_feed_forward_learns_from_arrays_and_pickles():
    data = rows(60)[0]
    labels = data[:, :3].argmax(axis=1)
    with pytest.warns(DeprecationWarning, match="superseded"):
        model = mx.model.FeedForward(
            mlp(mx),
            num_epoch=30,
            initializer=mx.init.Xavier(),
            numpy_batch_size=20,
            learning_rate=0.5,
        )
    model.fit(data, labels, eval_data=(data, labels))
    predicted = model.predict(data)
    assert np.mean(predicted.argmax(axis=1) == labels) > 0.8
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(data), predicted)


def test_reading_checkpoints_does_not_import_the_training_api():
    code = (
        "import sys, mxfront.model as model\n"
        "assert not {'mxfront.module', 'mxfront.optimizer'} & set(sys.modules)\n"
        "from mxfront.model import FeedForward, _create_kvstore, _initialize_kvstore\n"
        "from mxfront.model import _update_params, _update_params_on_kvstore"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def two_depths(key):
    net = mx.sym.var("data")
    if key == "deep":
        net = mx.sym.FullyConnected(net, num_hidden=5, name="extra")
    return head(mx, net), ["data"], ["softmax_label"]


def bucketed(grad_req="write", contexts=1):
    """Return a module of two depths, and a batch for each."""
    data = batches(mx)
    module = mx.mod.BucketingModule(two_depths, "deep", context=[*map(mx.cpu, range(contexts))])
    module.bind(data.provide_data, data.provide_label, grad_req=grad_req)
    module.init_params(by_name(mx))
    module.init_optimizer(optimizer_params={"momentum": 0.9})
    batch, shapes = next(data), (data.provide_data, data.provide_label)
    keys = "deep", "shallow"
    return module, [mx.io.DataBatch(batch.data, batch.label, 0, None, key, *shapes) for key in keys]


def test_a_bucket_may_use_only_some_parameters():
    module, both = bucketed()
    for batch in both:
        before = plain(module)
        step(module, batch)
    changed = {name for name, value in plain(module).items() if value != before[name]}
    assert changed == {"fc2_weight", "fc2_bias"}
    assert not module._buckets["deep"]._exec_group.execs[0].grad_dict["extra_bias"].asnumpy().any()


def test_gradients_that_add_up_over_buckets_are_all_applied():
    (adding, both), (writing, _) = bucketed("add"), bucketed()
    adding.forward_backward(both[0])
    step(adding, both[1])
    step(writing, both[0])
    assert plain(adding)["extra_weight"] == plain(writing)["extra_weight"]


@pytest.mark.parametrize(("grad_req", "unused"), [("write", 0), ("add", 5)])
def test_the_branch_not_taken_gets_no_gradient(grad_req, unused):
    x, flag, yes, no = map(mx.sym.var, ("x", "flag", "yes", "no"))
    net = mx.sym.contrib.cond(flag, lambda: x * yes, lambda: x * no)
    shapes = dict.fromkeys(net.list_arguments(), (1,))
    executor = net.simple_bind(mx.cpu(), {"yes": grad_req, "no": grad_req}, **shapes)
    for taken in (0, 1):
        executor.forward(is_train=True, x=mx.nd.array([5]), flag=mx.nd.array([taken]))
        executor.backward(mx.nd.ones(1))
    assert [executor.grad_dict[name].item() for name in ("yes", "no")] == [5, unused]


def test_a_run_that_uses_no_parameter_zeroes_every_gradient():
    x, flag, weight = map(mx.sym.var, ("x", "flag", "weight"))
    net = mx.sym.contrib.cond(flag, lambda: x * weight, lambda: x * 2)
    executor = net.simple_bind(mx.cpu(), {"weight": "write"}, x=(1,), flag=(1,), weight=(1,))
    for taken in (1, 0):
        executor.forward(is_train=True, x=mx.nd.array([5]), flag=mx.nd.array([taken]))
        executor.backward(mx.nd.ones(1))
        assert executor.grad_dict["weight"].item() == 5 * taken


def test_a_module_sees_the_steps_of_one_that_shares_its_parameters():
    lender, alone, borrower = ready(mx), ready(mx), mx.mod.Module(mlp(mx))
    borrower.bind(lender.data_shapes, lender.label_shapes, shared_module=lender)
    for module in (alone, borrower):
        module.init_optimizer()
        step(module, first_batch(mx))
    assert plain(lender) == plain(alone)


@pytest.mark.parametrize("contexts", [1, 2])
def test_labels_must_be_as_many_as_the_rows(contexts):
    module, batch = ready(mx, contexts), first_batch(mx)
    with pytest.raises(mx.MXNetError, match=r"softmax_label has shape \(8,\), in a batch of 6"):
        module.forward(mx.io.DataBatch(batch.data, [mx.nd.zeros(8)]))
    module.forward(mx.io.DataBatch(batch.data, []))
    with pytest.raises(mx.MXNetError, match="in a batch of 6"):
        module.update_metric(mx.metric.Accuracy(), [mx.nd.zeros(8)])
    with pytest.raises(ValueError, match="no softmax_label to train with"):
        module.backward()


def test_a_module_that_5acc0e4_pickled_trains_on():
    """One weight, from 0, after one step towards 1 with a rate of 0.5 and a momentum of 0.25."""
    module = pickle.loads((Path(__file__).parent / "released/module.pickle").read_bytes())
    assert plain(module) == {"fc_weight": [[0.5]]}
    step(module, mx.io.DataBatch([mx.nd.ones((1, 1))], [mx.nd.ones((1, 1))]))
    assert plain(module) == {"fc_weight": [[0.5 + 0.25 * 0.5 + 0.5 * 0.5]]}


COPIERS = [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))]


@pytest.mark.parametrize("copied", COPIERS)
class TestCopies:
    @pytest.mark.parametrize("contexts", [1, 2])
    def test_a_module_trains_on_alike_and_apart(self, copied, contexts):
        module = ready(mx, contexts)
        module.init_optimizer(optimizer="adam")
        module.install_monitor(mx.mon.Monitor(1))
        step(module, first_batch(mx))
        module.forward(first_batch(mx))
        twin = copied(module)
        for each in (module, twin):
            each.backward()
            each.update()
            step(each, first_batch(mx, 4))
        assert plain(twin) == plain(module)
        assert [x.context for x in twin._exec_group.param_arrays[0]] == module._context

    @pytest.mark.parametrize("contexts", [1, 2])
    def test_buckets_still_share_their_parameters(self, copied, contexts):
        module, both = bucketed(contexts=contexts)
        step(module, both[1])
        twin = copied(module)
        for each, batch in itertools.product((module, twin), both * 2):
            step(each, batch)
        assert plain(twin) == plain(module)

    def test_an_executor_keeps_its_values_and_context(self, copied):
        executor = (mx.sym.var("a") * mx.sym.var("b")).simple_bind(mx.cpu(1), "add", a=(1,))
        executor.forward(is_train=True, a=mx.nd.array([2]), b=mx.nd.array([3]))
        executor.backward(mx.nd.ones(1))
        twin = copied(executor)
        assert (twin.outputs[0].item(), twin.outputs[0].context) == (6, mx.cpu(1))
        assert twin.forward(is_train=True, b=mx.nd.array([4]))[0].item() == 8
        twin.backward(mx.nd.ones(1))
        assert [each.grad_dict["a"].item() for each in (executor, twin)] == [3, 7]

    def test_a_missing_weight_stays_missing(self, copied):
        executor = mlp(mx).simple_bind(mx.cpu(), data=(6, 5))
        executor.copy_params_from(ready(mx).get_params()[0])
        with pytest.raises(mx.MXNetError, match="no value for bn_moving_mean"):
            copied(executor).forward()

    def test_a_random_run_is_not_repeated_for_its_gradient(self, copied):
        executor = mx.sym.Dropout(mx.sym.var("x")).simple_bind(mx.cpu(), x=(9,))
        executor.forward(is_train=True)
        with pytest.raises(mx.MXNetError, match="call forward again"):
            copied(executor).backward(mx.nd.ones(9))
