"""Building graphs, naming them and taking them apart, against MXNet's recorded answers."""

import mxfront as mx
from tests.ndarray.support import lines
from tests.oracle import Cases
from tests.symbol.support import PRELUDE

cases = Cases(__file__)
test_matches_mxnet = cases.test()

NAMES = """
[s.name for s in (x + x, x + 1, 1 + x, x - x, x - 1, 1 - x, x * x, x * 2, 2 * x, -x, abs(x))]
[s.name for s in (x / x, x / 2, 2 / x, x**2, x**x, x % 2, 2 % x, x % x)]
[s.name for s in (x > 1, x >= 1, x < 1, x <= 1, x == 1, x != 1, 1 < x)]
[s.name for s in (x > y, x >= y, x < y, x <= y, x == y, x != y)]
[ops(s)[-1] for s in (x + y, x - y, x * y, x / y, x % y, x**y, x > y, x == y, -x, 1 - x, 1 / x)]
[s.name for s in (sym.relu(x), sym.relu(x), sym.Activation(x, act_type="relu"), sym.zeros(1))]
[s.name for s in (sym.concat(x, x), sym.Concat(x, x), x.reshape((1,)), x.sum(), sym.ones(1))]
[s.name for s in (sym.elemwise_add(x, x), sym.maximum(x, x), sym.minimum(x, 1), sym.pow(2, x))]
[s.name for s in (sym.Flatten(x), x.flatten(), sym.split(x, 1), x.astype("int32"), sym.arange(3))]
[s.name for s in (sym.full(2, 1), sym.add_n(x, y), sym.ElementWiseSum(x, y), sym.BlockGrad(x))]
[ops(s)[-1] for s in (sym.concat(x, y), x.flatten(), sym.split(x, 1), sym.identity(x))]
sym.maximum(1, 2), sym.minimum(1, 2), sym.pow(2, 3)
[sym.relu(x, name=name).name for name in ("r", "r", None, "", "é 1")]
nd.relu(nd.ones(1) + 1); sym.relu(x).name, (x + 1).name
a = nd.ones(1); a.attach_grad()
    with ag.record(): b = nd.relu(a) + 1
    b.backward(); sym.relu(x).name, (x + 1).name
with mx.name.Prefix("p_"): f = FC(sym.var("v"), name="fc"); g = sym.relu(f)
    g.name, g.list_arguments(), sym.relu(x).name
sym.relu(x)
    with mx.name.Prefix("a_"):
        with mx.name.Prefix("b_"): inner = sym.relu(x)
        outer = sym.relu(x)
    inner.name, outer.name, sym.relu(x).name
with mx.name.NameManager() as names: first = sym.relu(x)
    with names: second = sym.relu(x)
    first.name, second.name, names.get(None, "relu"), names.get("mine", "relu")
class Upper(mx.name.NameManager):
        def get(self, name, hint): return super().get(name, hint).upper()
    with Upper(): f = FC(x + 1)
    f.list_arguments(), f.get_internals().list_outputs()
with mx.name.Prefix("p_") as names: found = mx.name.NameManager.current is names
    found
seen = []; sym.relu(x)
    with mx.name.Prefix("p_"):
        thread = threading.Thread(target=lambda: seen.append(sym.relu(x).name))
        thread.start(); thread.join()
    seen
repr(x), repr(x + 1), repr(sym.Group([x, y])), repr(sym.split(x, 2)), repr(sym.split(x, 2)[1])
x.name, sym.Group([x, y]).name, sym.Group([x]).name, sym.split(x, 2).name, sym.Variable("v").name
sym.var(1)
"""

LISTS = """
lists(x), lists(FC(x)), lists(FC(x, no_bias=True)), lists(FC())
lists(sym.BatchNorm(x, name="b")), lists(sym.BatchNorm(x, name="b", output_mean_var=True))
lists(sym.BatchNorm(x, moving_mean=y, name="b")), sym.BatchNorm(x, name="b").list_inputs()
lists(sym.SoftmaxOutput(name="softmax")), lists(sym.split(x, num_outputs=2))
lists(sym.Dropout(x)), lists(sym.Pooling(x, kernel=(1, 1))), lists(sym.LRN(x, nsize=3))
lists(sym.LeakyReLU(x)), lists(sym.LeakyReLU(x, act_type="prelu")), lists(sym.elemwise_add(x))
lists(FC(x, weight=y)), lists(FC(bias=z)), lists(sym.FullyConnected(x, y, z, num_hidden=1))
lists(FC(FC(x, weight=y), weight=y)), lists(z * (y + x) + y), lists(x + sym.var("x"))
lists(sym.elemwise_sub(rhs=x, lhs=y)), lists(sym.zeros((1,)))
lists(lenet()), lenet().list_inputs()
lists(sym.concat(*[sym.var(name) for name in "cab"])), sym.concat(x, y, dim=0).list_attr()
sym.FullyConnected(x, weight=y, num_hidden=1).list_arguments()
sym.relu(foo=x)
sym.relu(nd.ones(1))
sym.FullyConnected(x)
sym.FullyConnected(x, num_hidden="many")
sym.sum(x, foo=1)
sym.Activation(x, act_type="nope")
sym.relu(sym.Group([x, y]))
sym.relu(sym.split(x, 2))
x + "1"
x + nd.ones(1)
x == None
bool(x)
x += 1; x
x *= y; x
hash(x)
x.asnumpy()
x.backward()
x.tag = 1; x.name
"""

PARTS = """
f = sym.relu(x, name="r"); len(f), f[0].name, f["r_output"].name, [s.name for s in f]
g = sym.Group([x, y + 1, sym.split(z, 2)]); len(g), lists(g), [s.list_outputs() for s in g]
g = sym.Group([x, y, z]); g[1].name, g["z"].name, g[1:].list_outputs(), g[::2].list_outputs()
a, b = sym.split(x, 2); (a + b).get_internals().list_outputs(), b.list_outputs()
sym.Group([sym.Group([x, y]), x]).list_outputs(), sym.Group((x, y)).list_arguments()
sym.Group([x, y])[2]
sym.Group([x, y])["w"]
sym.Group([x, x])["x"]
sym.Group([x, y])[1.0]
sym.Group([x, 1])
sym.Group([])
lenet().get_internals().list_outputs()
lists(lenet().get_internals()["bn_output"]), lists(lenet().get_internals()[3])
lists(x.get_internals()), sym.Group([y + 1, x + y]).get_internals().list_outputs()
sym.split(x, 3)[1].get_internals().list_outputs()
x.get_children(), sym.zeros(1).get_children(), FC(x + 1).get_children().list_outputs()
(x * x).get_children().list_outputs(), sym.split(x, 2).get_children().list_outputs()
sym.Group([x + y, sym.relu(z)]).get_children().list_outputs()
sym.relu(sym.split(x, 2)[1]).get_children().list_outputs()
(sym.relu(x) + y).get_children().get_children().list_outputs()
"""

CALLS = """
f = FC(x, name="fc"); g = f(x=y + 1); lists(g), g.name, lists(f)
f = FC(name="fc"); g = f(fc_data=sym.relu(x), name="other"); lists(g), g.name, f.name
f = sym.relu(x - y); lists(f(y=x, x=y)), lists(f())
(x - y)(x=y, y=x).eval(x=A([1]), y=A([5]))
f = FC(x, name="fc"); lists(f(x=y) + f(x=z))
f = sym.relu(x * x + x); f(x=y + z).get_internals().list_outputs()
lists(sym.BatchNorm(x, name="b")(x=y)), FC(x, lr_mult=2)(x=y).list_attr()
sym.relu(x)(w=y)
sym.relu(x)(y, z)
(x + y)(z, y=z)
sym.relu(x)(x=1)
sym.relu(x)(x=sym.Group([y, z]))
lists(sym.Group([x + 1, y + 1])(x=z))
"""

COPIES = """
f = lenet(); [g.tojson() == f.tojson() for g in (copy.copy(f), copy.deepcopy(f))]
f = lenet(); g = pickle.loads(pickle.dumps(f)); lists(g), g.attr_dict(), g.name
f = sym.relu(x); lists(f + copy.copy(f)), lists(f + copy.deepcopy(f))
f = sym.relu(x); g = copy.copy(f); g._set_attr(mood="calm"); f.attr("mood"), g.attr("mood")
state = (x + 1).__getstate__(); list(state), sym.load_json(state["handle"]).name
lists(pickle.loads(pickle.dumps(sym.Group([x, sym.split(y, 2)[1]]))))
isinstance(x, sym.Symbol), type(x + 1) is mx.symbol.symbol.Symbol, mx.sym is mx.symbol
"""

for block in (NAMES, LISTS, PARTS, CALLS, COPIES):
    cases.snippets(*lines(block), setup=PRELUDE)


def test_like_layers_share_their_variables_attributes():
    """`tojson` formats shared attributes once, so a copy for each layer would slow it."""
    net = mx.sym.var("data")
    for _ in range(3):
        net = mx.sym.BatchNorm(net, eps=0.01)
    means = [node for node in net._graph.nodes if node.name.endswith("moving_mean")]
    assert [node.annotations for node in means] == [{"__init__": '["zero", {}]', "eps": "0.01"}] * 3
    assert len({id(node.annotations) for node in means}) == 1
