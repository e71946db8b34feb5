import json
import os
import textwrap
from pathlib import Path

import pytest

from mxfront._cli import main


@pytest.fixture
def check(cli, capfd):
    def run(source=None, name="a.py"):
        if source is not None:
            data = source if isinstance(source, bytes) else textwrap.dedent(source).encode()
            Path(name).write_bytes(data)
        status = main(["check", "."])
        *lines, _summary = [line.strip() for line in capfd.readouterr().out.splitlines() if line]
        assert status == bool(lines)
        return lines

    return run


def test_aliases_are_followed_and_nothing_is_run(check):
    source = """\
        open("ran", "w")
        import mxnet as mx, mxnet.ndarray as N
        from mxnet.gluon import nn as layers, nope
        from mxnet.gone.deeper import thing
        from mxnet import *
        S = mx.sym
        def f(x=N.absent):
            return S.contrib.nothing(layers.Dense(1).anything, layers.Dense.lost), autograd.no
        class Net(layers.HybridBlock):
            def hybrid_forward(self, G, x):
                return G.relu(G.void(x)), G.Variable, G.array, G.sparse.dot
        mx.nd.sparse.csr_matrix(mx.__version__.split), mx.contrib.amp.init()
    """
    assert check(source) == [
        "Missing:",
        "a.py:11: F.void",
        "a.py:8: mxnet.autograd.no",
        "a.py:8: mxnet.gluon.nn.Dense.lost",
        "a.py:3: mxnet.gluon.nope",
        "a.py:4: mxnet.gone",
        "a.py:7: mxnet.ndarray.absent",
        "a.py:8: mxnet.sym.contrib.nothing",
        "Present, but not supported:",
        "a.py:11: F.sparse.dot",
        "a.py:12: mxnet.contrib.amp.init",
        "a.py:12: mxnet.nd.sparse.csr_matrix",
    ]
    assert not Path("ran").exists()


def test_other_things_of_the_same_name_are_not_mxnets(check):
    source = """
        from mxnet import context, name, nd
        import torch.nn.functional as F
        from . import mxnet
        F.interpolate, mxnet.mine, "nd.text"
        nd.patched = [name.upper() for name in "ab"]
        def f(context):
            name = context.pop()
            return name.lower(), lambda nd: nd.ndim
        import scipy.ndimage as nd
        nd.zoom
    """
    assert check(source) == []


def test_functions_see_what_is_imported_later_or_in_a_try(check):
    source = """\
        class A:
            mx = 1
            def f(self): mx.lost
        try: import mxnet as mx
        except ImportError: mx = None
    """
    assert check(source) == ["Missing:", "a.py:3: mxnet.lost"]


def test_python_2(check):
    source = """\
        import mxnet as mx
        try:
        \tprint "a = %s" % `0777 + 1L`, ur"b", mx.lost,
                print >>f, 1 <> 2; print
        except (A, B), error:
            raise ValueError, f(async=lambda (a, b): a)
        exec "x" in y
    """
    source = source.replace("\n        ", "\n").lstrip().encode()
    assert check(source) == ["Missing:", "a.py:3: mxnet.lost"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "shift_jis"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_encodings(check, encoding, newline):
    source = "import mxnet  # 中文\nx = '中文'\nmxnet.lost".replace("\n", newline)
    assert check(source.encode(encoding)) == ["Missing:", "a.py:3: mxnet.lost"]


def test_notebook(check):
    cells = [
        {"cell_type": "code", "source": ["%matplotlib inline\n", "!ls\n", "import mxnet as mx"]},
        {"cell_type": "markdown", "source": "mx.prose"},
        {"cell_type": "code", "source": "%%time\nmx.nd.ones?\nmx.lost"},
        {"cell_type": "code", "source": "%%bash\nfor f in *; do :; done"},
        {"cell_type": "code", "source": "files = !ls\n%time mx.slow()"},
    ]
    lines = check(json.dumps({"cells": cells}), "a.ipynb")
    assert lines == ["Missing:", "a.ipynb:cell 3:3: mxnet.lost", "a.ipynb:cell 5:2: mxnet.slow"]


def test_unreadable_files_are_named_and_environments_skipped(check):
    Path("env").mkdir()
    Path("env/pyvenv.cfg").touch()
    Path("env/library.py").write_text("import mxnet.lost")
    Path("b.ipynb").write_text("[]")
    Path("c.py").write_text("x = 1", "utf-16")
    Path("d.py").symlink_to("nowhere")
    os.mkfifo("e.py")
    Path("f.py").write_text("x = " + "-" * 100_000 + "1")
    assert check("\ndef (") == [
        "Could not be read:",
        "a.py: line 2: invalid syntax",
        "b.ipynb: not a notebook of format 4",
        "c.py: it holds null bytes; if it is UTF-16, save it as UTF-8",
        "d.py: No such file or directory",
        "e.py: not a plain file of at most 128 MiB",
        "f.py: it is nested too deeply",
    ]


def test_nothing_to_check(cli):
    assert "absent: No such file" in cli.fails("check", "absent")
    assert "found no .py" in cli.fails("check", ".")


def test_names_of_mx_np_are_followed_to_the_end(check):
    source = """\
        from mxnet import np, sym
        np.cov, np.fft.rfft, np.fft.lost, sym.np.random.normal, sym.np.random.gone
        def hybrid_forward(self, F, x):
            F.np.linalg.norm, F.np.linalg.void, F.npx.relu, F.npx.random.absent
    """
    assert check(source) == [
        "Missing:",
        "a.py:4: F.np.linalg.void",
        "a.py:4: F.npx.random.absent",
        "a.py:2: mxnet.np.fft.lost",
        "a.py:2: mxnet.sym.np.random.gone",
    ]


def test_lines_that_need_old_numpy(check):
    source = """\
        import collections, numpy as np, time as clock
        from numpy import fromstring, ndarray
        from collections import OrderedDict, Mapping
        np.float(1), np.float32(1), np.lib.pad, collections.Iterable, collections.abc.Iterable
        fromstring(b"a", "u1"), fromstring("1 2", sep=" "), clock.clock(), clock.time()
        np.array(x, copy=False), np.array(x, copy=True), np.asarray(x, copy=False)
        np.array([[1], [2, 3]]), np.array([[1], [2, 3]], dtype=object), np.array([[1], [*x], y])
        np.vstack(map(f, x)), np.vstack([x]), np.reshape(x, newshape=2)
        open("a", "rU"), open("U"), x.tostring(), x.asnumpy().tostring(), etree.tostring(x)
        def f(np, open):
            return np.int, open("a", "U")
    """
    assert check(source) == [
        "Needs --old-numpy:",
        "a.py:9: .tostring()",
        "a.py:9: builtins.open with the mode U",
        "a.py:4: collections.Iterable",
        "a.py:3: collections.Mapping",
        "a.py:7: numpy.array of a ragged list",
        "a.py:6: numpy.array with copy=False",
        "a.py:4: numpy.float",
        "a.py:5: numpy.fromstring of bytes",
        "a.py:4: numpy.lib.pad",
        "a.py:8: numpy.reshape with newshape=",
        "a.py:8: numpy.vstack of a generator",
        "a.py:5: time.clock",
    ]
    assert main(["check", "--old-numpy", "."]) == 0
