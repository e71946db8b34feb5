"""`_set_attr(name=...)`, against MXNet."""

from tests.oracle import Cases

cases = Cases(__file__)
test_matches_mxnet = cases.test()

cases.snippets(
    "inner._set_attr(name='b'); inner.name, inner.list_outputs(), inner.list_attr()",
    "inner._set_attr(name='b', k='v'); outer.get_internals().list_outputs(), outer.attr_dict()",
    "inner._set_attr(name='b'); mx.sym.load_json(outer.tojson()).get_internals().list_outputs()",
    "x._set_attr(name='y'); outer.list_arguments(), outer.eval(y=nd.ones(2))",
    "x._set_attr(name='y'); outer.infer_shape(y=(3,))",
    "x._set_attr(name='y'); outer.simple_bind(mx.cpu(), y=(3,)).arg_dict",
    setup="""
x = mx.sym.var('x')
inner = mx.sym.relu(x, name='a')
outer = mx.sym.exp(inner, name='out')
outer.list_arguments(), outer.get_internals().list_outputs(), outer.eval(x=nd.ones(2))
outer.infer_shape(x=(2,))
""",
)
