"""`import mxnet` under the alias. It cannot be undone, so each program has a process of its own."""

import os
import pickle
import subprocess
import sys
import textwrap
import venv
from pathlib import Path

import pytest

import mxfront as mx
from mxfront import _alias
from tests.core import test_pickles

ROOT = str(Path(mx.__file__).parents[1])


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", ROOT)


def output(source, *command):
    Path("program.py").write_text(textwrap.dedent(source))
    words = [sys.executable, *(["-m", "mxfront", *command] if command else []), "program.py"]
    result = subprocess.run(
        words, capture_output=True, text=True, check=False, stdin=subprocess.DEVNULL
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.splitlines()


def test_every_module_is_one_object_under_both_names():
    Path("pickled").write_bytes(test_pickles.cases.recorded("pickles")[pickle.HIGHEST_PROTOCOL])
    source = """
        import importlib, importlib.util, os, pickle, pkgutil, sys
        import mxfront

        assert importlib.util.find_spec("mxnet") is None
        mxfront.install_as_mxnet()
        before = list(sys.meta_path), dict(os.environ)
        mxfront.install_as_mxnet()
        assert before == (sys.meta_path, dict(os.environ))
        assert importlib.util.find_spec("mxnet").name == "mxnet"
        assert importlib.util.find_spec("mxnet.absent") is None

        import mxnet.gluon.nn as nn, mxnet.ndarray as F
        from mxnet.ndarray.contrib import foreach
        import mxnet
        assert nn is mxfront.gluon.nn and F is mxnet.nd is mxfront.nd
        assert foreach is mxfront.nd.contrib.foreach and "gluon" in dir(mxnet)
        assert not hasattr(mxnet, "absent")

        for found in pkgutil.walk_packages(mxfront.__path__, "mxfront."):
            if "._" not in found.name:
                ours = importlib.import_module(found.name)
                parent, _, child = found.name.rpartition(".")
                attribute = getattr(sys.modules[parent], child)
                assert importlib.import_module(found.name.replace("mxfront", "mxnet")) is ours
                assert ours.__name__ == ours.__spec__.name == found.name
                assert getattr(sys.modules[parent], child) is attribute, found.name

        array, symbol, context = pickle.load(open("pickled", "rb"))
        print(mxnet.__version__, mxfront.__version__, array.asnumpy().sum(), symbol.name, context)
    """
    assert output(source) == [f"1.9.1 {mx.__version__} 15 fc cpu(2)"]


def test_star_import_includes_the_upper_layers():
    source = "from mxnet import *; print(gluon.__name__, init.__name__, nd.ones(2).context, cpu())"
    assert output(source, "run") == ["mxfront.gluon mxfront.initializer cpu(0) cpu(0)"]


def test_operators_are_in_a_modules_dict_before_their_first_use():
    source = """
        import mxnet as mx
        print("box_encode" in mx.sym.contrib.__dict__, vars(mx.nd)["relu"] is mx.nd.relu)
    """
    assert output(source, "run") == ["True True"]


def test_another_mxnet_that_is_imported_is_refused(monkeypatch):
    monkeypatch.setitem(sys.modules, "mxnet", type(sys)("mxnet"))
    with pytest.raises(ImportError, match="another mxnet is imported already"):
        mx.install_as_mxnet()
    assert "MXFRONT_ALIAS_FLAGS" not in os.environ


CHILDREN = """
    import multiprocessing, subprocess, sys

    def report():
        import mxnet as mx, numpy as np
        print(mx.__version__, mx.nd.ones(1, mx.gpu(1)).context, np.int is int, flush=True)

    if __name__ == "__main__":
        {}
        for method in ("fork", "spawn"):
            child = multiprocessing.get_context(method).Process(target=report)
            child.start()
            child.join()
        subprocess.run([sys.executable, "-c", "import program; program.report()"], check=True)
"""


def test_children_of_run():
    printed = output(CHILDREN.format("pass"), "run", "--old-numpy", "--gpu-as-cpu")
    assert printed == ["1.9.1 gpu(1) True"] * 3


def test_children_of_a_program_that_installs():
    install = "import mxfront; mxfront.install_as_mxnet(old_numpy=True, gpu_as_cpu=True)"
    assert output(CHILDREN.format(install)) == ["1.9.1 gpu(1) True"] * 3


def test_a_python_of_another_environment_is_left_alone():
    venv.create("other", symlinks=True)
    program = "import importlib.util as u; print(u.find_spec('mxnet'))"
    command = ["other/bin/python", "-c", program]
    assert subprocess.check_output(command, env=os.environ | _alias.environment()) == b"None\n"


def test_a_users_sitecustomize_runs_and_nothing_loads_early(monkeypatch):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text("MINE = True")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([ROOT, "site"]))
    source = """
        import sys
        print(sys.modules["sitecustomize"].MINE, "numpy" in sys.modules, "mxfront" in sys.modules)
        import numpy as np
        print(np.float is float, np.product([2, 3]), np.asscalar(np.ones(1)), np.NINF, np.bool)
        print("int" in np.__all__, "mxfront" in sys.modules)
    """
    assert output(source, "run", "--old-numpy") == [
        "True False False",
        "True 6 1.0 -inf <class 'numpy.bool'>",
        "False False",
    ]


def test_the_flags_are_off_unless_given():
    source = """
        import mxnet as mx, numpy as np
        try:
            mx.nd.ones(1, mx.gpu())
        except mx.MXNetError as error:
            print("--gpu-as-cpu" in str(error), hasattr(np, "int"), mx.context.num_gpus())
    """
    assert output(source, "run") == ["True False 0"]


def test_gpu_as_cpu(monkeypatch):
    monkeypatch.setattr(_alias, "flags", {_alias.GPU_AS_CPU})
    gpu = mx.gpu(3)
    x = mx.nd.array([1, 2]).as_in_context(gpu)
    x.attach_grad()
    with mx.autograd.record():
        y = x * x
    y.backward()
    executor = (mx.sym.var("x") + 1).simple_bind(gpu, x=(2,))
    with gpu:
        drawn = mx.nd.random.uniform(shape=2)
    assert {each.context for each in (y, x.grad, x[:1], drawn, *executor.forward(x=x))} == {gpu}
    assert x.grad.asnumpy().tolist() == [2, 4]
    mx.nd.save("x.params", [x])
    assert mx.nd.load("x.params")[0].asnumpy().tolist() == [1, 2]
    assert list(mx.test_utils.list_gpus()) == [0]
    free, total = mx.context.gpu_memory_info(0)
    assert 0 < free <= total


def test_contrib_parts_import_and_refuse():
    from mxfront.contrib import amp

    for function in (amp.init, amp.amp.scale_loss):
        with pytest.raises(mx.MXNetError, match="is not supported"):
            function()


def test_standard_submodules_come_with_mxnet():
    source = """
        import concurrent, importlib, multiprocessing, urllib
        import mxnet
        print(urllib.request.quote("a b"), multiprocessing.pool.ThreadPool.__name__)
        print(concurrent.futures.Future.__name__, importlib.util.find_spec("absent"))
    """
    assert output(source, "run") == ["a%20b ThreadPool", "Future None"]
