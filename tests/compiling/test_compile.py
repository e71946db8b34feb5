"""`mxfront compile`, and what plain Python then imports."""

import errno
import shutil
from pathlib import Path

import pytest

import mxfront as mx
from mxfront._compiling import build, kinds, types_file
from mxfront._compiling.errors import BuildError

ANNOTATED = """\
import cython
from . import OFFSET

def total(values: cython.float[:]):
    i: cython.Py_ssize_t
    result: cython.double = OFFSET
    for i in range(values.shape[0]):
        result += values[i]
    return result

def kind_of(x):
    return cython.typeof(x)
"""
IS_COMPILED = mx.accelerators()["array"] == "cython"


def test_a_module_from_its_build_to_cleaning_up(folder):
    folder.write("pack/__init__.py", "OFFSET = 1")
    folder.write("pack/sums.py", ANNOTATED)
    folder.write("pack/sums.pxd", "cpdef kind_of(short x)")
    before = folder.files()
    folder.mxfront("compile", "--annotate", "pack/sums.py")
    assert "values.shape" in (folder.path / "pack/sums.cython.html").read_text()
    assert (
        folder.value("pack.sums", "m.kind_of(1), 'mxfront' in __import__('sys').modules")
        == "short False"
    )
    given = "mx.nd.ones(3)" if IS_COMPILED else "np.asarray(mx.nd.ones(3))"
    assert folder.value("numpy as np, mxfront as mx, pack.sums", f"m.total({given})") == "4.0"
    assert folder.value("pack.sums", "m.kind_of(1)", MXFRONT_TWINS="other, pack.sums") == "int"

    shutil.copytree(folder.path / "pack", folder.path / "moved/pack")
    (folder.path / "moved/pack/sums.py").unlink()
    assert folder.value("os; os.chdir('moved'); import pack.sums", "m.kind_of(1)") == "short"
    shutil.rmtree(folder.path / "moved")

    for name in ("sums.py", "sums.pxd"):
        original = (folder.path / "pack" / name).read_text()
        folder.write(f"pack/{name}", original + "\n")
        run = folder.python("-c", "from pack.sums import *; print(kind_of(1))")
        assert run.stdout == "int\n"
        assert f"{name} has changed since pack.sums was compiled" in run.stderr
        folder.write(f"pack/{name}", original)
    assert folder.value("pack.sums", "m.kind_of(1)") == "short"

    folder.mxfront("compile", "--clean", "pack/sums.py")
    assert folder.files() == before


@pytest.mark.skipif(not IS_COMPILED, reason="the .pxd describes the compiled array")
def test_a_pyx_can_cimport_the_array_and_does_not_run_once_it_is_stale(folder):
    example = Path(__file__).parents[2] / "examples/extension/smooth_pxd.pyx"
    folder.write("smooth.pyx", example.read_text())
    folder.mxfront("compile", "smooth.pyx")
    call = "m.smoothed(mx.nd.array([[0], [4]]), 0.25).tolist()"
    assert folder.value("mxfront as mx, smooth", call) == "[[0.0], [3.0]]"
    folder.write("smooth.pyx", example.read_text() + "\n")
    assert (
        "ImportError: smooth.pyx has changed"
        in folder.python("-c", "import smooth", status=1).stderr
    )


@pytest.mark.parametrize(
    ("name", "text", "variables", "message"),
    [
        ("bad.py", "def f():\n    return undefined\n", {}, "Cython refuses bad.py"),
        ("bad.pyx", 'cdef extern from "absent.h":\n    pass\n', {}, "C compiler fails on bad.pyx"),
        ("good.py", "x = 1", {"CC": "no-such-compiler"}, "no C compiler no-such-compiler"),
        ("my-module.py", "x = 1", {}, "cannot be imported under its name"),
        ("notes.txt", "", {}, "is not a .py or .pyx file"),
    ],
)
def test_a_failure_is_named_and_changes_nothing(folder, name, text, variables, message):
    folder.write(name, text)
    before = folder.files()
    run = folder.mxfront("compile", name, status=1, **variables)
    assert message in run.stderr.splitlines()[-1]
    assert "Traceback" not in run.stderr
    assert folder.files() == before


def test_a_read_only_folder(folder, monkeypatch):
    def refuse(*_):  # File modes would not stop root.
        raise OSError(errno.EROFS, "Read-only file system")

    folder.write("good.py", "x = 1")
    monkeypatch.setattr("os.mkdir", refuse)
    with pytest.raises(BuildError, match=r"cannot write to .*a folder: Read-only"):
        build.check_source(folder.path / "good.py")


def test_cleaning_spares_what_others_built(folder):
    folder.write("own.py", "")
    folder.write(build.build_of(Path("own.py")).name, "not ours")
    assert build.clean(folder.path / "own.py") == []


def test_a_file_of_types_as_people_save_it(folder):
    names = "mx.nd.float32[:, :] | int | None | bool | bool_ | bytes | asnumpy.uint8 | char"
    types = {"A.f": {"d['é\\n']": frozenset(map(kinds.named, names.split(" | ")))}, "g": {}}
    text = types_file.text(Path("m.py"), types)
    folder.write("m.types.toml", "\ufeff" + text.replace("\n", "\r\n"))
    assert len(types["A.f"]["d['é\\n']"]) == 8
    assert types_file.read(folder.path / "m.types.toml") == types


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[f]\nx = "flaot"', "'flaot' is no type"),
        ('[f]\nx = "float64[:, :, :, :, :]"', "is no type"),
        ("[f]\nx = 3", "expected lines such as"),
        ('[A.f]\nx = "int"', "put a name with a dot in quotes"),
        ("[f", "m.types.toml: Expected"),
    ],
)
def test_a_faulty_file_of_types(folder, text, message):
    folder.write("m.types.toml", text)
    with pytest.raises(BuildError, match=message):
        types_file.read(folder.path / "m.types.toml")
