"""Symbol JSON as editors save it, and as it goes wrong."""

import json
import re

import numpy as np
import pytest

import mxfront as mx
from mxfront.base import MXNetError
from tests.symbol.graphs import dense, graph, node, variable

DATA = variable("data")
GOOD = graph(variable("größe/😀"), node("relu", "act", [0]))


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "net-symbol.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return mx.sym.load(path)

    return load


SPELLINGS = {
    "BOM": GOOD.encode("utf-8-sig"),
    "UTF-16": GOOD.encode("utf-16"),
    "UTF-16 big-endian": GOOD.encode("utf-16-be"),
    "UTF-32": GOOD.encode("utf-32"),
    "CRLF": GOOD.replace("\n", "\r\n"),
    "escaped": json.dumps(json.loads(GOOD)).replace("/", "\\/"),
    "sorted and compact": json.dumps(json.loads(GOOD), sort_keys=True, separators=(",", ":")),
    "blank lines": f"\n\n{GOOD}\n\n",
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_any_spelling_loads(load, content):
    symbol = load(content)
    assert symbol.list_arguments() == ["größe/😀"]
    assert symbol.tojson() == mx.sym.load_json(GOOD).tojson()


def test_text_read_with_its_bom_loads():
    assert mx.sym.load_json("\ufeff" + GOOD).list_outputs() == ["act_output"]


@pytest.mark.parametrize("name", ["größe/😀", 'a"b\\c\r\n\t', "\\u0041", "bell\a\b\f"])
def test_only_escapes_that_mxnet_reads_are_written(tmp_path, name):
    path = tmp_path / "net.json"
    mx.sym.var(name, attr={"__note__": name}).save(path)
    assert set(re.findall(r"\\(.)", path.read_text("utf-8"))) <= set('rnt\\"')
    loaded = mx.sym.load(path)
    assert (loaded.name, loaded.attr("__note__")) == (name, name)


def test_a_bare_hidden_key_is_understood_at_any_version():
    symbol = mx.sym.load_json(dense(attrs={"num_hidden": "3", "lr_mult": "2"}))
    assert symbol.attr("__lr_mult__") == "2"


def culprit(op="relu", inputs=(0,), **fields):
    return graph(DATA, node(op, "culprit", inputs, **fields))


NODE_FAULTS = {
    "self-loop": (culprit(inputs=[1]), "cycle"),
    "cycle": (graph(node("relu", "culprit", [1]), node("relu", "culprit", [0])), "cycle"),
    "input too large": (culprit(inputs=[7]), "7"),
    "input negative": (culprit(inputs=[-2]), "-2"),
    "input huge": (culprit(inputs=[2**70]), str(2**70)),
    "output too large": (culprit(inputs=[[0, 5, 0]]), "5"),
    "output negative": (culprit(inputs=[[0, -1, 0]]), "-1"),
    "entry too short": (culprit(inputs=[[0]]), "input"),
    "entry of text": (culprit(inputs=[["0", "0"]]), "input"),
    "entry of fractions": (culprit(inputs=[[0.5, 0]]), "input"),
    "too few inputs": (culprit("elemwise_add"), "input"),
    "too many inputs": (culprit(inputs=[0, 0]), "input"),
    "unknown operator": (culprit("Convolutoin"), "Convolutoin"),
    "unknown attribute": (culprit("Activation", attrs={"act_type": "relu", "tint": "1"}), "tint"),
    "missing attribute": (culprit("Activation"), "act_type"),
    "bad choice": (culprit("Activation", attrs={"act_type": "rellu"}), "rellu"),
    "bad number": (culprit("clip", attrs={"a_min": "low", "a_max": "1"}), "a_min"),
    "bad tuple": (culprit("transpose", attrs={"axes": "(1, x)"}), "axes"),
    "code": (culprit("transpose", attrs={"axes": "__import__('sys').exit()"}), "axes"),
    "nested tuple": (culprit("transpose", attrs={"axes": "(" * 10**5 + ")" * 10**5}), "axes"),
    "attribute not text": (culprit("transpose", attrs={"axes": {"a": 1}}), "axes"),
    "attributes not a table": (culprit(attrs=["a"]), "attr"),
    "countless outputs": (culprit("SliceChannel", attrs={"num_outputs": "9" * 12}), "outputs"),
    "negative outputs": (culprit("SliceChannel", attrs={"num_outputs": "-1"}), "outputs"),
    "countless inputs": (culprit("Concat", attrs={"num_args": "9" * 12}), "input|num_args"),
    "countless legacy inputs": (
        graph(DATA, node("Concat", "culprit", [0], param={"num_args": "9" * 12}), version=None),
        "input|num_args",
    ),
    "subgraphs": (culprit("_foreach", subgraphs=[{}]), "list of .nodes"),
    "bad declared shape": (graph(variable("culprit", attrs={"__shape__": "wide"})), "wide"),
    "bad declared dtype": (graph(variable("culprit", attrs={"__dtype__": "99"})), "99"),
    "variable with inputs": (culprit("null"), "input"),
    "no op": (graph({"name": "culprit", "inputs": []}), "op"),
    "no inputs": (graph(DATA, {"op": "relu", "name": "culprit"}), "input"),
}


@pytest.mark.parametrize(("text", "cause"), NODE_FAULTS.values(), ids=NODE_FAULTS)
def test_a_faulty_node_is_named(load, text, cause):
    with pytest.raises(MXNetError) as caught:
        load(text)
    _, found, message = str(caught.value).partition("net-symbol.json")
    assert found
    assert "culprit" in message
    assert re.search(cause, message)
    assert len(message) < 1000


FILE_FAULTS = {
    "empty": ("", "empty"),
    "truncated": (GOOD[:-20], "line"),
    "Latin-1": (GOOD.encode("latin-1", "ignore"), "(?i)utf-8"),
    "LFS pointer": ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    "web page": ("<!DOCTYPE html><html>", "web page"),
    "weights": (b"\x12\x01" + bytes(30), "JSON|params"),
    "runaway lists": ("[" * 10**6, "nest"),
    "runaway objects": ('{"nodes":' * 10**5, "nest"),
    "endless number": (GOOD.replace("10901", "9" * 10**5), "digits"),
    "not an object": ("[]", "nodes|object"),
    "other JSON": ('{"model_type": "bert"}', "nodes"),
    "no heads": ('{"nodes": [], "arg_nodes": []}', "heads"),
    "node not an object": (graph(DATA, nodes=[3]), "node"),
    "head too large": (graph(DATA, heads=[[4, 0, 0]]), "head"),
    "head negative": (graph(DATA, heads=[[-1, 0, 0]]), "head"),
    "head's output too large": (graph(DATA, heads=[[0, 1, 0]]), "head"),
    "bad version": (graph(DATA, attrs={"mxnet_version": ["str", "new"]}), "version"),
}


@pytest.mark.parametrize(("content", "cause"), FILE_FAULTS.values(), ids=FILE_FAULTS)
def test_a_faulty_file_is_named(load, content, cause):
    with pytest.raises(MXNetError) as caught:
        load(content)
    _, found, message = str(caught.value).partition("net-symbol.json")
    assert found
    assert re.search(cause, message)


def test_an_absent_file_is_named(tmp_path):
    with pytest.raises(MXNetError, match=r"absent\.json"):
        mx.sym.load(tmp_path / "absent.json")


def places(value):
    """Yield (container, key) for everything inside a JSON value."""
    if isinstance(value, (dict, list)):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("version", [None, 10901])
def test_any_value_in_any_place_is_refused_or_gives_a_usable_symbol(version):
    document = json.loads(dense(version, attrs={"num_hidden": "3"}, data={"attr": {"a": "b"}}))
    refused = 0
    for container, key in places(document):
        original = container[key]
        for wrong in (None, True, -1, 3, 2**64, 1.5, np.nan, "", "x", [], [[]], {}, {"a": 1}):
            container[key] = wrong
            try:
                symbol = mx.sym.load_json(json.dumps(document))
            except MXNetError:
                refused += 1
            else:
                again = mx.sym.load_json(symbol.tojson())
                assert again.list_outputs() == symbol.list_outputs()
        container[key] = original
    assert refused > 200


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"inputs": [[1, 1, 0]]}, "output 1 of 'first' is out of range"),
        ({"inputs": [[0, 0, 0], [1, 0, 0]]}, "expected 1 inputs"),
        ({"subgraphs": [json.loads(GOOD)]}, "expected 0 subgraphs"),
    ],
)
def test_a_fault_is_found_in_a_node_that_is_like_an_earlier_one(change, cause):
    stored = json.loads(graph(DATA, node("relu", "first", [0]), node("relu", "second", [1])))
    stored["nodes"][2] |= change
    with pytest.raises(MXNetError, match=rf"node 2 \('second'\).*{cause}"):
        mx.sym.load_json(json.dumps(stored))


def test_loaded_nodes_with_equal_attributes_are_independent():
    a, b = (mx.sym.var(name, attr={"__note__": "old"}) for name in "ab")
    loaded = mx.sym.load_json((a + b).tojson())
    loaded.get_internals()["a"]._set_attr(__note__="new")
    assert loaded.attr_dict() == {"a": {"__note__": "new"}, "b": {"__note__": "old"}}


def test_the_quick_way_to_read_a_file_agrees_with_the_json_module(monkeypatch):
    x = mx.sym.BatchNorm(mx.sym.var("x", init='["a}", {}]'), name="b")
    text, random = (mx.sym.split(x, 2)[1] + x).tojson(), np.random.default_rng(0)
    texts = [text, json.dumps(json.loads(text), separators=",:")]
    for _ in range(600):
        start, sign = random.integers(len(text)), random.choice([*'{}[],:"\\01 \0é-', ""])
        texts.append(text[:start] + sign + text[start + random.integers(3) :])

    def outcome(text):
        try:
            return mx.sym.load_json(text).tojson()
        except mx.MXNetError as error:
            return str(error)

    quick = list(map(outcome, texts))
    monkeypatch.setattr("mxfront._formats.symbol_json._scanned", lambda data: None)
    assert quick == list(map(outcome, texts))
    assert quick[:2] == [text, text]
