"""`mx.viz`: the table and the drawing."""

import sys

import pytest

import mxfront as mx


@pytest.fixture
def net():
    conv = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4, name="conv")
    norm = mx.sym.BatchNorm(conv, name="bn")
    dense = mx.sym.FullyConnected(
        mx.sym.elemwise_add(conv, norm, name="add"), num_hidden=5, name="fc"
    )
    return mx.sym.SoftmaxOutput(dense, name="out")


def test_summary(net, capsys):
    mx.viz.print_summary(net, {"data": (1, 3, 8, 8)})
    lines = capsys.readouterr().out.splitlines()
    assert [line.split() for line in lines[3:] if line[0] not in "_="] == [
        ["data(null)", "3x8x8", "0"],
        ["conv(Convolution)", "4x6x6", "112", "data"],
        ["bn(BatchNorm)", "4x6x6", "8", "conv"],
        ["add(elemwise_add)", "4x6x6", "0", "conv"],
        ["bn"],
        ["fc(FullyConnected)", "5", "725", "add"],
        ["out(SoftmaxOutput)", "5", "0", "fc"],
        ["Total", "params:", "845"],
    ]
    assert lines[1].index("Output Shape") == 52


def test_summary_without_shapes_claims_no_total(net, capsys):
    mx.visualization.print_summary(net, line_length=40, positions=[10, 20, 30, 40])
    lines = capsys.readouterr().out.splitlines()
    assert lines[3] == "data(null)          0".ljust(40)
    assert lines[-2].startswith(("Total params: at least", "Total params: ?"))


def test_shared_weights_count_once(capsys):
    layer = {"weight": mx.sym.var("w"), "no_bias": True, "num_hidden": 3}
    twice = mx.sym.FullyConnected(mx.sym.FullyConnected(mx.sym.var("x"), **layer), **layer)
    mx.viz.print_summary(twice, {"x": (1, 3)})
    assert "Total params: 9\n" in capsys.readouterr().out


def test_drawing(net):
    dot = mx.viz.plot_network(
        net, "mine", "svg", {"data": (1, 3, 8, 8)}, {"data": "float32"}, {"fixedsize": "false"}
    )
    assert (dot.name, dot.format) == ("mine", "svg")
    assert 'conv [label="Convolution\n3x3/1, 4" fillcolor="#fb8072" fixedsize=false' in dot.source
    assert 'add -> bn [label="4x6x6(float32)" arrowtail=open dir=back]' in dot.source
    assert "conv_weight" not in dot.source
    assert "bn -> bn_moving_var" in mx.viz.plot_network(net, hide_weights=False).source


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("<<b>x</b>>", '"<<b>x</b>>"'),
        ("a:b", '"a:b"'),
        ("\\N&lt;\\", '"\\\\N&amp;lt;\\\\"'),
        ('x" URL="y', '"x\\" URL=\\"y"'),
    ],
)
def test_names_stay_text(name, label):
    source = mx.viz.plot_network(mx.sym.relu(mx.sym.var(name), name="r")).source
    assert f'"node 0" [label={label} ' in source
    assert 'r -> "node 0" [' in source


def test_control_characters_do_not_reach_the_terminal(capsys):
    mx.viz.print_summary(mx.sym.relu(mx.sym.var("x"), name="\x1b[2J"))
    assert "\\x1b[2J(relu)" in capsys.readouterr().out


def test_layers_of_one_name_stay_apart():
    twice = mx.sym.relu(mx.sym.relu(mx.sym.var("x"), name="r"), name="r")
    with pytest.warns(RuntimeWarning, match="same name in your graph: r"):
        assert '"node 2" -> "node 1"' in mx.viz.plot_network(twice).source


@pytest.mark.parametrize("show", ["print_summary", "plot_network"])
def test_refusals(net, show):
    with pytest.raises(TypeError, match="expected a Symbol"):
        getattr(mx.viz, show)("net")
    with pytest.raises(ValueError, match="shape of an input is missing"):
        getattr(mx.viz, show)(net, shape={})


def test_the_missing_extra_is_named(net, monkeypatch):
    monkeypatch.setitem(sys.modules, "graphviz", None)
    with pytest.raises(ImportError, match=r"mxfront\[viz\]"):
        mx.viz.plot_network(net)


def test_a_summary_has_no_rows_for_how_uneven_padding_is_saved(capsys):
    layer = mx.sym.Convolution(
        mx.sym.var("data"), kernel=(2, 2), pad=(0, 0, 1, 1), num_filter=2, name="conv"
    )
    mx.viz.print_summary(layer, {"data": (1, 3, 4, 4)})
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if "conv" in line]
    assert rows == [["conv(Convolution)", "2x4x4", "26", "data"]]
