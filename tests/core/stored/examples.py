"""One object of every kind that can be pickled, each with a use that shows it to be whole.

The examples hold only Python's and mxfront's own classes, so this file may move. `slice` serves
as a hook, since it takes two or three arguments.
"""

import logging
import operator
import random
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

import mxfront as mx
from mxfront import gluon
from mxfront.gluon import nn
from mxfront.gluon.contrib import estimator
from mxfront.gluon.data.vision import transforms

EXAMPLES = {}


def add(name, make, use):
    EXAMPLES[name] = make, use


def each_of(module, use, then=lambda made: made, **arguments):
    """Add some classes of a module, each with its arguments."""
    for name, given in arguments.items():
        path = f"{module.__name__.removeprefix('mxfront.')}.{name}"
        add(path, lambda name=name, given=given: then(getattr(module, name)(*given)), use)


def plain(value):
    """Return a result as lists, numbers and text."""
    if isinstance(value, mx.io.DataBatch):
        return plain([value.data, value.label, value.pad])
    if isinstance(value, mx.nd.NDArray | np.ndarray | np.generic):
        values = np.asarray(value.asnumpy() if isinstance(value, mx.nd.NDArray) else value)
        return [str(values.dtype), str(values.shape), values.ravel().tolist()]
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    return value if isinstance(value, int | float | str | None) else repr(value)


def values(*shape):
    return mx.nd.array(np.sin(np.arange(np.prod(shape)) + 1.0).reshape(shape))


def picture():
    return (values(6, 6, 3) * 100 + 128).astype("uint8")


def seeded(function, *arguments):
    for seed in (random.seed, np.random.seed, mx.random.seed):
        seed(0)
    return function(*arguments)


def write_files():
    """Write what the iterators and datasets read, into the working folder."""
    records = mx.recordio.MXIndexedRecordIO("a.idx", "a.rec", "w")
    for key in range(3):
        header = mx.recordio.IRHeader(0, key, key, 0)
        records.write_idx(key, mx.recordio.pack_img(header, picture().asnumpy(), img_fmt=".png"))
    records.close()
    Path("a.csv").write_text("1\n2\n3\n")


# Arrays, symbols and small values


def network():
    hidden = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=3, name="fc")
    return mx.sym.SoftmaxOutput(mx.sym.BatchNorm(hidden, name="bn"), name="softmax")


def kind_and(use):
    return lambda thing: [type(thing).__name__, use(thing)]


for name, make in {
    "nd": lambda: values(2, 3),
    "np": lambda: mx.np.array([[1, 2]], dtype="int32"),
    "array_api": lambda: mx.array_api.asarray([[1.5, 2], [3, 4]]).T,
    "asnumpy": lambda: values(2).asnumpy(),
}.items():
    add(name, make, lambda x: [isinstance(x, mx.np.ndarray), x + x])
add("array_api's class", lambda: mx.array_api.asarray([1, 2]), kind_and(lambda x: x / 2))
add("unique_counts", lambda: mx.array_api.unique_counts(mx.array_api.asarray([1, 1])), list)
add("svd", lambda: mx.array_api.linalg.svd(mx.array_api.eye(2)), lambda result: result.S)
add("finfo", lambda: mx.array_api.finfo(mx.array_api.float32), lambda limits: limits.bits)
add("symbol", network, lambda symbol: symbol.list_inputs())
add("np symbol", lambda: mx.sym.var("x").as_np_ndarray() + 1, kind_and(lambda s: s.list_inputs()))
add("context", lambda: mx.cpu(2), str)
add("AttrScope", lambda: mx.AttrScope(group="a"), lambda scope: scope.get({}))
add("Prefix", lambda: mx.name.Prefix("a_"), lambda names: names.get(None, "b"))
add("DataDesc", lambda: mx.io.DataDesc("x", (2, 3), "int32", "NC"), lambda d: [*d, d.layout])
add("DataBatch", lambda: mx.io.DataBatch([values(2)], [values(2)], pad=1), lambda batch: batch)
add("IRHeader", lambda: mx.recordio.IRHeader(0, 1.5, 2, 0), list)
add(
    "functions",
    lambda: [mx.nd.relu, mx.nd.zeros, mx.np.sum, mx.np.tanh, mx.npx.relu, mx.array_api.abs],
    lambda functions: [each.__name__.replace("absolute", "abs") for each in functions],
)


CAUGHT_AS = mx.MXNetError, ValueError, IndexError, KeyError, AssertionError


def raised(function):
    try:
        function()
    except (mx.MXNetError, IndexError, AssertionError) as error:
        return error
    raise AssertionError("nothing was raised")


def unfit_weights():
    layer = nn.Dense(1, in_units=2)
    layer.collect_params().load_dict({})


for name, function in {
    "shapes": lambda: values(2) + values(3),
    "np shapes": lambda: mx.np.ones(2) + mx.np.ones(3),
    "reshape": lambda: values(2).reshape(3),
    "np axis": lambda: mx.np.ones(2).sum(axis=3),
    "np index": lambda: mx.np.ones(2)[mx.np.array([5], dtype="int32")],
    "singular": lambda: mx.np.linalg.inv(mx.np.zeros((2, 2))),
    "dtype": lambda: mx.nd.zeros(2, dtype="U3"),
    "deferred": lambda: gluon.Parameter.data(initialized(nn.Dense(1)).weight),
    "weights": unfit_weights,
}.items():
    add(
        f"error of {name}",
        partial(raised, function),
        lambda error: [str(error)[-3:], *(isinstance(error, kind) for kind in CAUGHT_AS)],
    )


# Blocks


def initialized(block):
    block.initialize(mx.init.Constant(0.25))
    return block


def called(block, *inputs, hybridize=False):
    block.initialize()
    block.hybridize(hybridize)
    block(*inputs)
    return block


def with_gradients(block, *inputs):
    with mx.autograd.record(train_mode=False):
        result = block(*inputs)
    mx.autograd.backward(
        result[0] if isinstance(result, list | tuple) else result, None, False, False
    )
    learned = [each for each in block.collect_params().values() if each.grad_req != "null"]
    return [result, [each.grad() for each in learned]]


def blocks(module, *shapes, **arguments):
    def inputs():
        return [values(*shape) for shape in shapes]

    def use(block):
        return (
            with_gradients(block, *inputs()) if block.collect_params().keys() else block(*inputs())
        )

    each_of(module, use, lambda block: called(block, *inputs(), hybridize=True), **arguments)


blocks(nn, (2, 4), Dense=(2, "relu"), Dropout=(0.5,), Embedding=(3, 2), Flatten=())
blocks(nn, (2, 4), Activation=("tanh",), LeakyReLU=(0.1,), PReLU=(), ELU=(), SELU=(), GELU=())
blocks(nn, (2, 4), Swish=(), Lambda=("tanh",), HybridLambda=("tanh",))
blocks(nn, (2, 2, 3), BatchNorm=(), BatchNormReLU=(), InstanceNorm=(), LayerNorm=(), GroupNorm=())
blocks(nn, (1, 1, 3, 3), ReflectionPad2D=(1,))
for rank in (1, 2, 3):
    blocks(
        nn,
        (1, 1, *[2] * rank),
        **{f"Conv{rank}D{kind}": (1, 2) for kind in ("", "Transpose")},
        **{f"{kind}Pool{rank}D": () for kind in ("Max", "Avg", "GlobalMax", "GlobalAvg")},
    )
blocks(gluon.loss, (2, 3), (2, 3), L1Loss=(), L2Loss=(), HuberLoss=(), KLDivLoss=(), SDMLLoss=())
blocks(gluon.rnn, (2, 1, 2), RNN=(2,), LSTM=(2,), GRU=(2,))
blocks(gluon.contrib.nn, (1, 4, 2, 2), Identity=(), PixelShuffle2D=(2,), SyncBatchNorm=())
blocks(gluon.contrib.cnn, (1, 1, 2, 2), DeformableConvolution=(1,))


def stacked(kind=nn.HybridSequential):
    block = kind()
    block.add(nn.Dense(3), nn.BatchNorm(), nn.Dense(2))
    return block


def hooked():
    block = stacked()
    handle = block.register_forward_hook(slice)
    block.register_forward_pre_hook(slice)
    block.register_op_hook(slice, monitor_all=True)
    return called(block, values(2, 4), hybridize=True), handle


def unhooked(pair):
    block, handle = pair
    before = len(block._forward_hooks)
    handle.detach()
    return [before, len(block._forward_hooks), block(values(2, 4))]


def symbol_block():
    data = mx.sym.var("data")
    return gluon.SymbolBlock(mx.sym.FullyConnected(data, num_hidden=2, name="fc"), data)


for name, make in {
    "Sequential": lambda: called(stacked(nn.Sequential), values(2, 4)),
    "not hybridized": lambda: called(stacked(), values(2, 4)),
    "hybridized": lambda: called(stacked(), values(2, 4), hybridize=True),
    "deferred": lambda: initialized(stacked()),
    "SymbolBlock": lambda: called(symbol_block(), values(2, 4)),
}.items():
    add(name, make, lambda block: with_gradients(block, values(2, 4)))
add("hooks", hooked, unhooked)
add(
    "NumPy mode",
    mx.util.use_np(lambda: called(stacked(), mx.np.ones((2, 4)), hybridize=True)),
    mx.util.use_np(lambda block: kind_and(plain)(block(values(2, 4).as_np_ndarray()))),
)
add(
    "model zoo",
    lambda: initialized(gluon.model_zoo.vision.squeezenet1_1()),
    lambda model: list(model._collect_params_with_prefix()),
)
add("Constant", lambda: gluon.Constant("c", [1, 2]), lambda c: [c.initialize(), c.data()])
add(
    "ParameterDict",
    lambda: initialized(nn.Dense(2, in_units=1, prefix="d_")).collect_params(),
    lambda found: [[name, each.data()] for name, each in found.items()],
)


def unrolled(cell, *shape):
    return cell.unroll(2, values(1, 2, *shape), merge_outputs=True)


def lstm():
    return gluon.rnn.LSTMCell(2)


def stack_of(kind, cell):
    stack = kind()
    stack.add(cell)
    return stack


for name, make in {
    "RNNCell": lambda: gluon.rnn.RNNCell(2),
    "LSTMCell": lstm,
    "GRUCell": lambda: gluon.rnn.GRUCell(2),
    "DropoutCell": lambda: gluon.rnn.DropoutCell(0.5),
    "ResidualCell": lambda: gluon.rnn.ResidualCell(lstm()),
    "ZoneoutCell": lambda: gluon.rnn.ZoneoutCell(lstm()),
    "BidirectionalCell": lambda: gluon.rnn.BidirectionalCell(lstm(), lstm()),
    "SequentialRNNCell": lambda: stack_of(gluon.rnn.SequentialRNNCell, lstm()),
    "HybridSequentialRNNCell": lambda: stack_of(gluon.rnn.HybridSequentialRNNCell, lstm()),
    "LSTMPCell": lambda: gluon.contrib.rnn.LSTMPCell(2, 2),
    "VariationalDropoutCell": lambda: gluon.contrib.rnn.VariationalDropoutCell(lstm()),
}.items():
    add(name, lambda make=make: initialized(make()), lambda cell: unrolled(cell, 2))
each_of(
    gluon.contrib.rnn,
    lambda cell: unrolled(cell, 1, 3),
    initialized,
    **{f"Conv1D{kind}Cell": ((1, 3), 1, 1, 1) for kind in ("RNN", "LSTM", "GRU")},
)


def arguments_of(cell):
    return cell.unroll(2, mx.sym.var("x"), merge_outputs=True)[0].list_arguments()


each_of(mx.rnn, arguments_of, RNNCell=(2,), LSTMCell=(2,), GRUCell=(2,), FusedRNNCell=(2,))
each_of(mx.rnn, arguments_of, **{f"Conv{k}Cell": ((1, 1, 3, 3), 1) for k in ("RNN", "LSTM", "GRU")})
for name, make in {
    "DropoutCell": lambda: mx.rnn.DropoutCell(0.5),
    "ResidualCell": lambda: mx.rnn.ResidualCell(mx.rnn.GRUCell(2)),
    "ZoneoutCell": lambda: mx.rnn.ZoneoutCell(mx.rnn.GRUCell(2)),
    "BidirectionalCell": lambda: mx.rnn.BidirectionalCell(mx.rnn.GRUCell(2), mx.rnn.RNNCell(2)),
    "SequentialRNNCell": lambda: stack_of(mx.rnn.SequentialRNNCell, mx.rnn.GRUCell(2)),
}.items():
    add(f"rnn.{name}", make, arguments_of)


# Training


def updated(pair):
    updater, weight = pair
    updater(0, values(2, 2), weight)
    return weight


def updater_of(name, **options):
    pair = mx.optimizer.get_updater(mx.optimizer.create(name, **options)), values(2, 2) + 1
    updated(pair)
    return pair


def from_states(pair):
    updater = mx.optimizer.get_updater(mx.optimizer.SGD())
    updater.set_states(pair[0])
    return updated((updater, pair[1]))


def states_of(name):
    schedule = mx.lr_scheduler.FactorScheduler(1, 0.5)
    updater, weight = updater_of(name, learning_rate=0.1, lr_scheduler=schedule)
    return updater.get_states(dump_optimizer=True), weight


for name in (
    *("adadelta", "adagrad", "adam", "adamax", "ccsgd", "dcasgd", "ftml", "ftrl", "groupadagrad"),
    *("lamb", "lars", "lbsgd", "nadam", "nag", "rmsprop", "sgd", "sgld", "signum", "test"),
):
    add(name, partial(updater_of, name), updated)
    add(f"states of {name}", partial(states_of, name), from_states)


def trained(pair):
    block, trainer = pair
    with_gradients(block, values(2, 4))
    trainer.step(2)
    return block(values(2, 4))


def trainer_of(block):
    return block, gluon.Trainer(block.collect_params(), "adam", {"learning_rate": 0.1})


def training():
    pair = trainer_of(called(stacked(), values(2, 4), hybridize=True))
    trained(pair)
    return pair


def saved_by(save):
    save("saved.states")
    return Path("saved.states").read_bytes()


def loaded_by(load, content):
    Path("saved.states").write_bytes(content)
    load("saved.states")


def trainer_states():
    block, trainer = training()
    return block, saved_by(trainer.save_states)


def resumed_trainer(pair):
    block, trainer = trainer_of(pair[0])
    loaded_by(trainer.load_states, pair[1])
    return trained((block, trainer))


def batches():
    return mx.io.NDArrayIter(values(5, 4), mx.nd.array([0, 1, 2, 1, 0]), 2)


LOGGER = logging.getLogger("examples")  # The default, a module, could not be pickled at first.


def module():
    return mx.mod.Module(network(), logger=LOGGER)


def stepped(module):
    module.forward_backward(next(batches()))
    module.update()
    return module.get_params()[0]["fc_weight"]


def fitted(module):
    module.fit(batches(), num_epoch=1, optimizer="adam")
    return module


def module_states():
    made = fitted(module())
    return made, saved_by(made.save_optimizer_states)


def resumed_module(pair):
    module, states = pair
    module.init_optimizer(optimizer="adam", force_init=True)
    loaded_by(module.load_optimizer_states, states)
    return stepped(module)


def chained():
    return mx.mod.SequentialModule(LOGGER).add(module(), take_labels=True)


def trained_executor():
    executor = network().simple_bind(mx.cpu(), data=(2, 4))
    executor.forward(is_train=True, data=values(2, 4), fc_weight=values(3, 4), bn_gamma=values(3))
    executor.backward()
    return executor


def store():
    made = mx.kv.create()
    made.init(0, values(2))
    made.set_optimizer(mx.optimizer.SGD(momentum=0.5))
    made.push(0, values(2))
    return made


def pulled(made):
    made.push(0, values(2))
    made.pull(0, out := values(2))
    return out


add("Trainer", training, trained)
add("states of a Trainer", trainer_states, resumed_trainer)
add("Module", lambda: fitted(module()), stepped)
add("states of a Module", module_states, resumed_module)
add("SequentialModule", lambda: fitted(chained()), stepped)
add(
    "FeedForward",
    lambda: mx.model.FeedForward.create(network(), batches(), num_epoch=1),
    lambda model: model.predict(batches()),
)
add(
    "Executor",
    lambda: (mx.sym.var("x") * 2).bind(mx.cpu(), {"x": values(2)}),
    lambda executor: executor.forward(),
)
add("trained Executor", trained_executor, lambda executor: executor.forward(data=values(2, 4)))
add("KVStore", store, pulled)
add("Monitor", lambda: mx.monitor.Monitor(2), lambda monitor: monitor.stat_func(values(2)))
add("Speedometer", lambda: mx.callback.Speedometer(2, 7), lambda meter: meter.frequent)
each_of(
    mx.lr_scheduler,
    lambda schedule: schedule(5),
    FactorScheduler=(2, 0.5),
    MultiFactorScheduler=([2, 4], 0.5),
    PolyScheduler=(9,),
    CosineScheduler=(9,),
)


def filled(initializer):
    initializer(mx.init.InitDesc("a_weight"), weight := mx.nd.zeros((4, 1, 2, 2)))
    return weight


each_of(mx.init, filled, Zero=(), One=(), Constant=(2,), Uniform=(), Normal=(), Xavier=())
each_of(mx.init, filled, Orthogonal=(), MSRAPrelu=(), Bilinear=(), Mixed=([".*"], [mx.init.One()]))


def scored(metric):
    scores = mx.nd.array([[0.3, 0.7], [0.6, 0.4], [0.2, 0.8]])
    one_each = isinstance(metric, mx.metric.PearsonCorrelation | mx.metric.MAE | mx.metric.MSE)
    metric.update([mx.nd.array([1, 0, 0])], [scores[:, 1] if one_each else scores])
    return metric


each_of(
    mx.metric,
    lambda metric: [metric.get(), scored(metric).get(), metric.get_global()],
    scored,
    **dict.fromkeys(["Accuracy", "F1", "MCC", "PCC", "MAE", "MSE", "RMSE", "CrossEntropy"], ()),
    **dict.fromkeys(["NegativeLogLikelihood", "PearsonCorrelation", "Loss", "Torch", "Caffe"], ()),
    TopKAccuracy=(2,),
    Perplexity=(None,),
    CompositeEvalMetric=(["acc", "f1"],),
)
add(
    "CustomMetric",
    lambda: mx.metric.CustomMetric(np.vdot),
    lambda metric: [metric.update([values(2)], [values(2)]), metric.get()],
)
each_of(
    estimator,
    lambda handler: isinstance(handler, estimator.TrainBegin),
    StoppingHandler=(2,),
    LoggingHandler=(),
    CheckpointHandler=(".",),
    EarlyStoppingHandler=(mx.metric.Accuracy(),),
)


# Data


def advanced(iterator):
    next(iterator)
    return iterator


def rest(iterator):
    return list(islice(iterator, 9))


def dataset():
    return gluon.data.ArrayDataset(values(4, 2), values(4))


def samples(found):
    return [found[index] for index in range(len(found))]


add("NDArrayIter", lambda: advanced(batches()), rest)
add("ResizeIter", lambda: advanced(mx.io.ResizeIter(batches(), 4)), rest)
add("ImageIter", lambda: mx.image.ImageIter(2, (3, 4, 4), path_imgrec="a.rec"), rest)
add(
    "indexed ImageIter",
    lambda: advanced(mx.image.ImageIter(2, (3, 4, 4), path_imgrec="a.rec", path_imgidx="a.idx")),
    rest,
)
add("BucketSentenceIter", lambda: mx.rnn.BucketSentenceIter([[1, 2], [3, 4]], 1, [2]), rest)
add("CSVIter", lambda: advanced(mx.io.CSVIter(data_csv="a.csv", data_shape=1, batch_size=2)), rest)
add("MXRecordIO", lambda: mx.recordio.MXRecordIO("a.rec", "r"), lambda file: file.read()[:24])
add("ArrayDataset", dataset, samples)
add("views", lambda: dataset().transform_first(operator.neg).shard(2, 1).take(1), samples)
add("ImageRecordDataset", lambda: gluon.data.vision.ImageRecordDataset("a.rec"), samples)
add("DataLoader", lambda: gluon.data.DataLoader(dataset(), 3, shuffle=True), list)
each_of(gluon.data, list, SequentialSampler=(3,), RandomSampler=(3,), FilterSampler=(bool, [0, 1]))
each_of(gluon.contrib.data, list, IntervalSampler=(4, 2))
each_of(
    transforms,
    lambda transform: transform(picture()),
    **dict.fromkeys(["Cast", "ToTensor", "RandomFlipLeftRight", "RandomColorJitter"], ()),
    **dict.fromkeys(["Resize", "CenterCrop", "RandomResizedCrop"], (3,)),
    Compose=([transforms.ToTensor(), transforms.Normalize(0.5, 2)],),
)
each_of(
    mx.image,
    lambda augmenter: augmenter(picture().astype("float32")),
    **dict.fromkeys(["ForceResizeAug", "RandomCropAug", "CenterCropAug"], ((3, 3),)),
    **dict.fromkeys(["HorizontalFlipAug", "RandomGrayAug", "HueJitterAug"], (0.5,)),
    ColorJitterAug=(0.1, 0.1, 0.1),
    SequentialAug=(mx.image.CreateAugmenter((3, 4, 4), 5, mean=True, std=True, pca_noise=0.1),),
)
add(
    "box augmenters",
    lambda: mx.image.CreateDetAugmenter((3, 4, 4), rand_crop=1, rand_pad=1, rand_mirror=True),
    lambda augmenters: [each.dumps()[0] for each in augmenters],
)
