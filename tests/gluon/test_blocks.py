"""Blocks and parameters: names, initialisation, files and tracing, against MXNet's answers."""

import inspect
import json
import re
from pathlib import Path

import numpy as np

from tests.oracle import Cases, attempt

cases = Cases(__file__, rtol=1e-4, atol=1e-5, mkldnn=False)
test_matches_mxnet = cases.test()

SETUP = """
gluon, nn = mx.gluon, mx.gluon.nn
def mlp(**options):
    net = nn.HybridSequential(**options)
    with net.name_scope():
        net.add(nn.Dense(3, activation="tanh"), nn.BatchNorm(), nn.Dense(2))
    return net
def ready(**options):
    net = mlp(**options); net.initialize(mx.init.Constant(0.5)); net(x); return net
def weight(**options):
    return gluon.Parameter("w", **{"shape": (2,), **options})
x = nd.array([[1, 2], [3, 5]])
"""

cases.snippets(
    "[list(mlp().collect_params()), list(mlp(prefix='a').collect_params('.*weight'))]",
    "list(mlp(prefix='').collect_params()), list(mlp()._collect_params_with_prefix())",
    "a = mlp(); b = mlp(params=a.collect_params()); b.name, b[0].name, list(b.collect_params())",
    "a = mlp(); a[0].name, a[0].act.name, a[0].prefix, len(a), a[1:][0] is a[1], a[1:].prefix",
    "mlp()(sym.var('z')).get_internals().list_outputs()",
    "repr(mlp()), repr(ready()[0]), repr(mlp()[0].params)",
    "net = mlp(); net.initialize(); net[0].weight.shape, attempt(net[0].weight.data)",
    "[p.shape for p in ready().collect_params().values()]",
    "net = mlp(); net.infer_shape(x); [p.shape for p in net.collect_params().values()]",
    "net = ready(); net.cast('float64'); net(x.astype('float64')), net[0].weight.grad().dtype",
    "net = mlp(); net.initialize(); net[2].weight.set_data(nd.ones((2, 3))); net(x);"
    " net[2].weight.data()",
    "mlp()(x)",
    "ready()(1)",
    "ready()(x.asnumpy())",
    "mlp().export('q')",
    "nn.HybridSequential().add(nn.Sequential())",
    "gluon.Block()(x)",
    "net = mlp(); net.part = nn.Dense(1); net.part = 3",
    "net = ready(); net.w = weight(); net.w = weight(); 1",
    "weight(shape=(0,)).initialize()",
    "weight(grad_req='x')",
    "weight(shape=2).shape",
    "p = weight(); attempt(p.data), attempt(p.list_ctx), attempt(lambda: p.set_data(nd.ones(2)))",
    "p = weight(); p.initialize('ones'); p.set_data(nd.ones(3))",
    "p = weight(grad_req='null'); p.initialize('ones'); p.grad()",
    "p = weight(differentiable=False); p.grad_req = 'add'; p.grad_req",
    "p = weight(init='ones'); p.initialize(default_init='zeros'); p.data()",
    "p = weight(init='ones'); p.initialize(mx.init.Constant(3)); p.data()",
    "p = weight(); p.initialize('ones', [mx.cpu(1), mx.cpu(2)]); p.list_ctx(), attempt(p.data)",
    "p = weight(); p.initialize('ones'); p.reset_ctx(mx.cpu(2)); p.data().context, p.grad()",
    "weight(lr_mult=2, init=mx.init.One()).var().list_attr()",
    "c = gluon.Constant('c', [1, 2]); c.initialize(); c.data(), c.grad_req",
    "d = gluon.ParameterDict('a_'); d.get('w', shape=(2, 0)); d.get('w', shape=(0, 3)).shape",
    "d = gluon.ParameterDict('a_'); d.get('w', shape=(2, 0)); d.get('w', shape=(3, 3))",
    "d = gluon.ParameterDict(); d.get('w', lr_mult=2); d.get('w', lr_mult=3)",
    "gluon.ParameterDict().get_constant('c')",
    "mlp(prefix='a').collect_params().update(mlp(prefix='a').collect_params())",
    "ready().save_parameters('f'); nd.load('f')",
    "ready().save_parameters('f'); net = mlp(); net.load_parameters('f'); net(x)",
    "ready().save_parameters('f'); mlp()[:2].load_parameters('f')",
    "ready().save_parameters('f'); net = mlp()[:2]; net.load_parameters('f', ignore_extra=True);"
    " net(x)",
    "ready()[:2].save_parameters('f'); mlp().load_parameters('f')",
    "ready().save_parameters('f'); net = mlp(); net.cast('float64'); net.load_parameters('f')",
    "net = ready(); net.collect_params().save('f', net.prefix); other = mlp();"
    " other.load_parameters('f'); list(nd.load('f')), other(x)",
    "mlp().save_parameters('f')",
    setup=SETUP,
)


def block(mx, forward):
    return type("Custom", (mx.gluon.HybridBlock,), {"hybrid_forward": forward})()


def seeded(mx, net, x):
    net.initialize()
    net(x)
    random = np.random.RandomState(0)
    for parameter in net.collect_params().values():
        parameter.set_data(mx.nd.array(random.uniform(0.2, 1, parameter.shape)))
    return net


def small_convnet(mx):
    nn = mx.gluon.nn
    net = nn.HybridSequential(prefix="net_")
    with net.name_scope():
        net.add(nn.Conv2D(2, 3), nn.BatchNorm(), nn.Activation("relu"), nn.Dense(2))
    x = mx.nd.array(np.random.RandomState(1).randn(3, 1, 4, 4))
    return seeded(mx, net, x), x


@cases.add
def nested_arguments_and_results(mx):
    net = block(mx, lambda _, F, a, bs, c=None: (a + bs[0], [bs[1] * 2, F.split(a, 2, axis=0)]))
    net.hybridize()
    a = mx.nd.arange(4)
    return net(a, [a, a + 1]), net._in_format, net._out_format, attempt(lambda: net(a, a))


@cases.add
def a_parameter_that_a_recorded_call_does_not_use(mx):
    """Its gradient stays, and is stale, unless the parameter is in the graph that was run."""

    def recorded(hybridized, forward):
        net, x = block(mx, lambda _, F, x, a, b: x * a * b), mx.nd.array([3])
        net.a, net.b = (net.params.get(name, shape=(1,), init="ones") for name in "ab")
        net.initialize()
        trainer = mx.gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": 0})
        for second in (False, True):
            if second:
                type(net).hybrid_forward = lambda _, F, x, a, b: forward(F, x, a, b)
                net.hybridize(hybridized, inline_limit=0)  # MXNet runs tiny graphs eagerly.
            with mx.autograd.record():
                y = net(x)[0]
            y.backward()
            is_fresh = bool(net.b.data()._fresh_grad)
            trainer.step(1, ignore_stale_grad=True)
        return net.b.grad(), is_fresh

    def another_output(F, x, a, b):
        return x * a, x * b

    def blocked(F, x, a, b):
        return [x * a * F.stop_gradient(b)]

    answers = [recorded(hybrid, f) for hybrid in (False, True) for f in (another_output, blocked)]
    return answers, recorded(False, lambda F, x, a, b: [x * a])


@cases.add
def signatures_of_layers_for_each_rank(mx):
    layers = {name: each for name, each in vars(mx.gluon.nn).items() if re.search(r"\dD", name)}
    return {
        name: [(p.name, repr(p.default)) for p in inspect.signature(layer).parameters.values()]
        for name, layer in layers.items()
    }


@cases.add
def export_and_import(mx):
    net, x = small_convnet(mx)
    net.hybridize()
    net(x)
    net.export("net", epoch=3)
    back = mx.gluon.SymbolBlock.imports("net-symbol.json", "data", "net-0003.params")
    with open("net-symbol.json") as file:
        nodes = [
            (node["op"], node["name"], node["inputs"][:1]) for node in json.load(file)["nodes"]
        ]
    with mx.autograd.record():
        y = back(x)
    y.backward()
    grads = {n: p.grad() for n, p in back.collect_params().items() if "dense" in n}
    names = list(back.collect_params()), list(back._collect_params_with_prefix())
    return nodes, sorted(mx.nd.load("net-0003.params")), y, grads, names


@cases.add
def symbol_block_shares_parameters_and_nests(mx):
    net, x = small_convnet(mx)
    data = mx.sym.var("data")
    inner = net(data).get_internals()
    cut = [inner["net_conv0_fwd_output"], inner["net_relu0_fwd_output"]]
    outer = block(mx, lambda self, F, x: F.add_n(*self.features(x * 2)))
    outer.features = mx.gluon.SymbolBlock(cut, data, params=net.collect_params())
    eager = outer(x)
    outer.hybridize()
    return eager, outer(x), list(outer.collect_params())


@cases.add
def saved_parameters_are_the_same_bytes(mx):
    small_convnet(mx)[0].save_parameters("net.params")
    return Path("net.params").read_bytes()


@cases.add
def hooks_see_each_call(mx):
    net, x = small_convnet(mx)
    seen = []
    before = net[3].register_forward_pre_hook(lambda b, args: seen.append((b.name, args[0].shape)))
    with net[0].register_forward_hook(lambda b, args, out: seen.append((b.name, out.shape))):
        net(x)
    net(x)
    before.detach()
    net(x)
    return seen


@cases.add
def operator_hook(mx):
    net, seen = small_convnet(mx)[0][3:], []
    net.hybridize()
    net.register_op_hook(lambda name, operator, _: seen.append((name, operator)), monitor_all=True)
    net(mx.nd.ones((1, 8))).wait_to_read()
    return seen


@cases.add
def save_and_load_with_structure(mx):
    net, x = small_convnet(mx)
    net.hybridize()
    net(x)
    net.save("net")
    with open("net-model.json") as file:
        top = json.load(file)["hybridsequential0"]
    other, _ = small_convnet(mx)
    other.initialize(mx.init.Zero(), force_reinit=True)
    other.load("net")
    return sorted(top), top["children"], other(x)
