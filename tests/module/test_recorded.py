"""The modules against MXNet's recorded answers."""

import os
import warnings
from functools import partial

import numpy as np

from tests.module.networks import (
    batches,
    by_name,
    first_batch,
    fitted,
    head,
    hidden,
    mlp,
    ready,
    rows,
)
from tests.oracle import Cases, attempt

cases = Cases(__file__, rtol=1e-3, atol=1e-5)
test_matches_mxnet = cases.test()


def fit(mx, contexts, made, options):
    module = mx.mod.Module(mlp(mx), context=[mx.cpu(i) for i in range(contexts)], **made)
    trace = fitted(mx, module, batches(mx), eval_data=batches(mx, 10), **options)
    return (
        trace,
        module._optimizer.idx2name.get(1),
        module._kvstore is None,
        module._updater is None,
    )


for name, (contexts, made, options) in {
    "one context": (1, {}, {}),
    "two contexts": (2, {}, {}),
    "no store": (2, {}, {"kvstore": None}),
    "unequal loads": (2, {"work_load_list": [2, 1]}, {"kvstore": "device"}),
    "fixed parameters": (1, {"fixed_param_names": ["fc1_weight", "bn_beta"]}, {}),
    "adam": (2, {}, {"optimizer": "adam", "optimizer_params": {"learning_rate": 0.05}}),
    "late start": (1, {}, {"begin_epoch": 2, "validation_metric": "acc"}),
}.items():
    cases.add(partial(fit, contexts=contexts, made=made, options=options), f"fit, {name}")


def twenty_steps(mx, network, shape):
    random = np.random.RandomState(0)
    data = mx.io.NDArrayIter(random.randn(20, *shape), random.randint(3, size=20), 5)
    module = mx.mod.Module(head(mx, network(mx, mx.sym.var("data"))))
    return fitted(mx, module, data, num_epoch=5, optimizer_params={"learning_rate": 0.2})[0]


def convolution(mx, net):
    net = mx.sym.Convolution(net, kernel=(3, 3), num_filter=4, name="conv")
    net = mx.sym.relu(mx.sym.BatchNorm(net, fix_gamma=False, name="bn"))
    return mx.sym.Pooling(net, kernel=(2, 2), stride=(2, 2))


def lstm(mx, net):
    return mx.rnn.LSTMCell(4).unroll(3, net, merge_outputs=False)[0][-1]


cases.add(partial(twenty_steps, network=convolution, shape=(2, 6, 6)), "convolution losses")
cases.add(partial(twenty_steps, network=lstm, shape=(3, 2)), "lstm losses")


@cases.add
def predictions(mx):
    module, data = ready(mx, 2), batches(mx, 10)
    return (
        module.predict(data),
        module.predict(data, num_batch=1, always_output_list=True),
        module.predict(data, merge_batches=False),
        module.predict(data, num_batch=0),
        [(out[0].shape, i, batch.pad) for out, i, batch in module.iter_predict(data)],
        module.predict(batches(mx, 10, size=4)),
        [(name, float(value)) for name, value in module.score(data, ["acc", "ce"])],
        attempt(lambda: module.predict([1, 2])),
    )


@cases.add
def descriptions(mx):
    module = ready(mx, 2)
    module.forward(first_batch(mx))
    group = module._exec_group
    return (
        (module.data_names, module.label_names, module.output_names),
        [
            list(map(tuple, x))
            for x in (module.data_shapes, module.label_shapes, module.output_shapes)
        ],
        (group.param_names, group.aux_names, group.grad_req, group.batch_size),
        [(part.start, part.stop) for part in group.slices],
        [[x.context for x in block] for block in group.param_arrays + group.aux_arrays],
        module.get_outputs(merge_multi_context=False),
    )


@cases.add
def gradients(mx):
    found = []
    for request in ("write", "add", {"fc1_weight": "add", "fc2_bias": "null"}):
        module = ready(mx, 2, {"inputs_need_grad": True, "grad_req": request})
        module.forward_backward(first_batch(mx))
        module.forward_backward(first_batch(mx))
        found.append((module.get_input_grads(), module._exec_group.grad_arrays))
    return found


@cases.add
def changing_batch_sizes(mx):
    module = ready(mx, 2)
    module.init_optimizer(optimizer_params={"learning_rate": 0.5, "momentum": 0.5})
    for size in (6, 4, 11, 6):
        module.forward_backward(first_batch(mx, size))
        module.update()
    mx.nd.waitall()
    return module.get_outputs(), module.get_params()


@cases.add
def shared_module(mx):
    owner = ready(mx)
    owner.init_optimizer(optimizer_params={"learning_rate": 0.5})
    other = mx.mod.Module(mlp(mx))
    other.bind([("data", (4, 5))], [("softmax_label", (4,))], shared_module=owner)
    other.forward_backward(first_batch(mx, 4))
    other.update()
    mx.nd.waitall()
    return owner.predict(batches(mx, 6)), other.get_params()


@cases.add
def states(mx):
    total = mx.sym.var("data") + mx.sym.var("carry")
    module = mx.mod.Module(
        total, label_names=None, state_names=["carry"], context=[mx.cpu(0), mx.cpu(1)]
    )
    module.bind([("data", (6, 5))], for_training=False)
    module.init_params()
    module.set_states(value=2)
    for _ in range(2):
        module.forward(mx.io.DataBatch(first_batch(mx).data))
        module.set_states(module.get_outputs(merge_multi_context=False))
    return module.get_states(merge_multi_context=False)


@cases.add
def batches_that_come_divided(mx):
    module, metric = ready(mx, 2), mx.metric.create("ce")
    parts = list(batches(mx, 6, size=3))
    module.forward(parts)
    module.update_metric(metric, [part.label for part in parts], pre_sliced=True)
    return module.get_outputs(), float(metric.get()[1])


@cases.add
def batches_with_more_than_was_bound(mx):
    module, (data, labels) = ready(mx), map(mx.nd.array, rows(8))
    module.forward(mx.io.DataBatch([data[2:], data[:6]], [labels[:6]]))
    first = module.get_outputs()[0].copy()
    module.forward_backward(mx.io.DataBatch([data[:6]], [labels[:6]]))
    return first, module._exec_group.grad_arrays


@cases.add
def feed_forward_with_extra_weights(mx):
    args, aux = ready(mx).get_params()
    params = {"arg_params": {**args, "extra": mx.nd.ones(1)}, "aux_params": aux}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        models = [mx.model.FeedForward(mlp(mx), allow_extra_params=x, **params) for x in (0, 1)]
    return [attempt(model.predict, rows(3)[0]) for model in models]


@cases.add
def misuse(mx):
    fresh, module = mx.mod.Module(mlp(mx)), ready(mx, bind={"for_training": False})
    args, aux = module.get_params()
    return [
        attempt(call)
        for call in (
            fresh.init_params,
            fresh.get_params,
            fresh.init_optimizer,
            lambda: fresh.data_shapes,
            lambda: fresh.fit(batches(mx)),
            lambda: fresh.bind([("x", (6, 5))], [("softmax_label", (6,))]),
            lambda: mx.mod.Module(mlp(mx), data_names=["x"]),
            lambda: mx.mod.Module(mlp(mx), fixed_param_names=["x"]),
            lambda: mx.mod.Module(mlp(mx), work_load_list=[1, 2]),
            lambda: mx.mod.Module(mlp(mx)).bind([("data", (6, 5))], [("softmax_label", (5,))]),
            module.update,
            module.backward,
            module.get_input_grads,
            lambda: module.set_params({}, aux),
            lambda: module.set_params({**args, "x": args["fc2_bias"]}, aux),
            lambda: module.set_params({"x": args["fc2_bias"]}, {}, allow_missing=True),
            lambda: module.set_params({**args, "fc2_bias": mx.nd.ones(9)}, aux),
        )
    ]


@cases.add
def slices(mx):
    def split(*args):
        return [(x.start, x.stop) for x in mx.executor_manager._split_input_slice(*args)]

    loads = ([1], [1, 1], [1, 1, 1], [1, 1, 1, 1], [3, 1], [1, 2, 0.5])
    return [attempt(partial(split, size, load)) for size in range(1, 12) for load in loads]


@cases.add
def checkpoint_files(mx):
    module = ready(mx)
    module.init_optimizer()
    module.save_checkpoint("net", 3, save_optimizer_states=True)
    module.save_params("weights")
    loaded = mx.mod.Module.load("net", 3)
    loaded.bind([("data", (6, 5))], [("softmax_label", (6,))], for_training=False)
    return sorted(os.listdir()), mx.nd.load("weights"), loaded.predict(batches(mx, 6))


def sentences(mx):
    """Batches of three lengths, in a fixed order."""
    random = np.random.RandomState(0)

    def batch(length):
        data, label = random.randint(5, size=(4, length)), random.randint(3, size=4)
        shapes = {
            "provide_data": [("data", (4, length))],
            "provide_label": [("softmax_label", (4,))],
        }
        return mx.io.DataBatch(
            [mx.nd.array(data)], [mx.nd.array(label)], 0, bucket_key=length, **shapes
        )

    class Sentences(list):
        def reset(self):
            pass

    made = Sentences(map(batch, (2, 4, 3, 2)))
    made.provide_data, made.provide_label = made[1].provide_data, made[1].provide_label
    return made


def bucketing(mx, contexts):
    def generate(length):
        words = mx.sym.Embedding(mx.sym.var("data"), input_dim=5, output_dim=2)
        outputs, _ = mx.rnn.GRUCell(3).unroll(length, words, merge_outputs=False)
        return head(mx, outputs[-1]), ["data"], ["softmax_label"]

    data = sentences(mx)
    module = mx.mod.BucketingModule(generate, 4, context=[mx.cpu(i) for i in range(contexts)])
    trace = fitted(mx, module, data)
    module.save_checkpoint("net", 1)
    loaded = mx.mod.BucketingModule.load("net", 1, generate, 4)
    loaded.bind(data.provide_data, data.provide_label)
    loaded.forward(data[1], is_train=False)
    keys = sorted(mx.nd.load("net.buckets")[0].asnumpy())
    return trace, sorted(os.listdir()), keys, loaded.get_outputs()


cases.add(partial(bucketing, contexts=1), "bucketing")
cases.add(partial(bucketing, contexts=2), "bucketing on two contexts")


@cases.add
def sequential(mx):
    chain = mx.mod.SequentialModule().add(mx.mod.Module(hidden(mx), label_names=None))
    last = mx.mod.Module(head(mx, mx.sym.var("data")), context=[mx.cpu(1), mx.cpu(2)])
    chain.add(last, take_labels=True, auto_wiring=True)
    return fitted(mx, chain, batches(mx)), chain.predict(batches(mx, 10)), chain.output_shapes


@cases.add
def python_loss(mx):
    def gradient(scores, labels):
        return mx.nd.softmax(scores).asnumpy() - np.eye(4)[labels.asnumpy().astype(int)]

    chain = mx.mod.SequentialModule().add(mx.mod.Module(hidden(mx), label_names=None))
    chain.add(mx.mod.PythonLossModule(grad_func=gradient), take_labels=True, auto_wiring=True)
    return fitted(mx, chain, batches(mx), eval_metric="acc"), chain.output_shapes


def feed_forward(mx, **options):
    seen = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        model = mx.model.FeedForward.create(
            mlp(mx),
            batches(mx),
            num_epoch=3,
            initializer=by_name(mx),
            eval_data=batches(mx, 10),
            batch_end_callback=[
                lambda p: seen.append((p.epoch, p.nbatch)),
                lambda _: mx.nd.waitall(),
            ],
            epoch_end_callback=lambda epoch, _, args, aux: seen.append((epoch, sorted(aux))),
            learning_rate=0.3,
            momentum=0.9,
            wd=0.01,
            **options,
        )
        model.save("net")
        loaded = mx.model.FeedForward.load("net", 3, numpy_batch_size=4)
    return (
        seen,
        model.arg_params,
        model.aux_params,
        float(model.score(batches(mx, 10), "ce")),
        model.predict(batches(mx, 10), return_data=True),
        loaded.predict(rows(7)[0]),
        loaded.begin_epoch,
    )


cases.add(feed_forward)
cases.add(partial(feed_forward, epoch_size=3), "feed_forward with short epochs")
cases.add(lambda mx: feed_forward(mx, ctx=[mx.cpu(0), mx.cpu(1)]), "feed_forward on two contexts")
