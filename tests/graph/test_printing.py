import xml.etree.ElementTree as ET

import mxfront as mx
from mxfront import graph
from mxfront.graph import SHAPE, Graph, Key

SVG = "{http://www.w3.org/2000/svg}"


@graph.function
def halve(x):
    return x * 0.5


@graph.function
def shrink(x):
    if x.max() < 1:
        return x
    return shrink(halve(x))


@graph.function
def positives(x):
    return mx.nd.contrib.boolean_mask(x, x > 0) * 2


def lines(g, *keys):
    return [" ".join(line.split()) for line in g.to_text(*keys).splitlines()]


def test_a_line_for_each_node():
    parts = mx.sym.split(mx.sym.var("x"), 2, name="parts")
    g = Graph(mx.sym.Dropout(parts[1], p=0.25, name="drop"), shapes={"x": (None, 4)})
    title, cost = Key("title", str), Key("cost", float, "node", show="{:.1f}".format)
    g[title], g.nodes[2][cost] = "tiny", 1.26
    assert lines(g, SHAPE, cost, title) == [
        "graph: # title=tiny",
        "x = input # shape=(?, 4)",
        "parts, parts.1 = SliceChannel(x, num_outputs=2) # shape=(?, 2); (?, 2)",
        "drop = Dropout(parts.1, p=0.25) # shape=(?, 2) cost=1.3",
        "return drop",
    ]
    assert str(g) == g.to_text()


def test_each_body_once_with_its_marks():
    a = mx.sym.var("a")
    found = lines(Graph(shrink(a) + halve(a) + halve(a), shapes={"a": (2, 3)}), SHAPE)
    assert found.count("function halve(x): # keeps size: x") == 1
    assert found.count("function shrink(x): # keeps size: x") == 1
    assert any(line.endswith("_call(a, function=shrink) # shape=(2, 3)") for line in found)
    assert sum(line.startswith("function shrink(") for line in lines(Graph(shrink))) == 1


def test_a_split_follows_a_size_that_depends_on_data():
    found = lines(Graph(positives))
    (place,) = [i for i, line in enumerate(found) if line.startswith("-- split")]
    assert found[0] == "function positives(x):"
    assert "boolean_mask(" in found[place - 1]


def test_an_array_constant_is_short():
    table = mx.nd.ones((100, 100))

    @graph.function
    def shifted(x):
        return x + table

    assert "_constant(value=float32[100, 100])" in str(Graph(shifted))


def test_names_stay_text():
    g = Graph(mx.sym.relu(mx.sym.var('<script>&"\n\x1b\x00'), name="</text>"))
    assert lines(g)[1] == '<script>&"\\n\\x1b\\x00 = input'
    picture = ET.fromstring(g.to_svg())
    texts = [each.text for each in picture.iter(f"{SVG}text")]
    assert texts == ["graph:", '<script>&"\\n\\x1b\\x00', "</text>: relu", "return </text>"]


def test_a_drawing_has_every_node_and_edge_and_no_overlap():
    x = mx.sym.var("x")
    hidden = mx.sym.FullyConnected(x, num_hidden=3)
    g = Graph(halve(mx.sym.tanh(hidden) + x) * hidden, shapes={"x": (2, 3)})
    picture = ET.fromstring(g.to_svg(SHAPE))
    boxes = [
        [float(each.get(name)) for name in ("x", "y", "width", "height")]
        for each in picture.iter(f"{SVG}rect")
        if each.get("class") != "page"
    ]
    graphs = [g, *g.functions.values()]
    assert len(boxes) == sum(len(each.nodes) + 1 for each in graphs)
    edges = sum(len(node.inputs) for each in graphs for node in each.nodes) + len(graphs)
    assert len(picture.findall(f"{SVG}path")) == edges
    for i, (x, y, width, height) in enumerate(boxes):
        assert x + width < float(picture.get("width"))
        assert y + height < float(picture.get("height"))
        for u, v, w, h in boxes[:i]:
            assert x > u + w or u > x + width or y > v + h or v > y + height


def test_debug_str_has_a_line_for_each_node():
    text = mx.sym.clip(mx.sym.var("x"), 0, 6, name="y").debug_str()
    assert text == "graph:\n  x = input\n  y = clip(x, a_min=0, a_max=6)\n  return y\n"
