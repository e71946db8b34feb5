"""Today's pickles name only public paths, and those of every release open and work."""

import io
import lzma
import os
import pickle
import subprocess
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest

import mxfront as mx
from mxfront._core import pickling as _pickling
from tests.core.stored.examples import EXAMPLES, plain, seeded, write_files
from tests.core.stored.recording import is_private, privately_named

RELEASES = {
    file.name.partition(".")[0]: pickle.loads(lzma.decompress(file.read_bytes()))
    for file in sorted(Path(__file__).with_name("released").iterdir())
}
STORED = {
    f"{release} {name}": (name, *stored)
    for release, (objects, _) in RELEASES.items()
    for name, stored in objects.items()
}

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True, scope="module")
def files(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("files"))
        write_files()
        yield


def leaves(value):
    return [leaf for each in value for leaf in leaves(each)] if isinstance(value, list) else [value]


def about(expected):
    close = partial(pytest.approx, rel=1e-4, abs=1e-5, nan_ok=True)
    return [close(each) if isinstance(each, float) else each for each in leaves(expected)]


def used(name, thing):
    return leaves(plain(seeded(EXAMPLES[name][1], thing)))


class PublicOnly(pickle.Unpickler):
    def find_class(self, module, name):
        assert not is_private(module), f"the pickle names {module}.{name}"
        return super().find_class(module, name)


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_pickle_names_public_paths_and_its_copy_works_alike(name):
    thing = seeded(EXAMPLES[name][0])
    copy = PublicOnly(io.BytesIO(pickle.dumps(thing))).load()
    assert used(name, copy) == about(used(name, thing))


def test_public_classes_and_functions_have_public_paths():
    assert privately_named() == {}


@pytest.mark.parametrize("case", STORED)
def test_a_released_pickle_works_as_it_did(case):
    name, content, expected = STORED[case]
    thing = pickle.loads(content)
    PublicOnly(io.BytesIO(pickle.dumps(thing))).load()
    assert used(name, thing) == about(expected)


@pytest.mark.parametrize("release", RELEASES)
def test_the_table_finds_every_public_name_by_its_released_path(release):
    def found(module, name):
        return _pickling._moved(module, name) if module in _pickling._OLD_MODULES else None

    lost = [
        old
        for old, (module, name) in RELEASES[release][1].items()
        if found(*old) is not getattr(import_module(module), name)
    ]
    assert not lost


def test_the_table_serves_nothing_else():
    with pytest.raises(ModuleNotFoundError):
        import_module("mxfront.gluon._never")
    assert not hasattr(import_module("mxfront.gluon.nn._dense"), "Never")


class OldModulesGone(pickle.Unpickler):
    """Reads as if every private module had been renamed."""

    def find_class(self, module, name):
        find = _pickling._moved if is_private(module) else super().find_class
        return find(module, name)


def test_released_pickles_need_no_private_module():
    for name, content, expected in STORED.values():
        got = used(name, OldModulesGone(io.BytesIO(content)).load())
        assert got == about(expected), name


def test_released_pickles_open_before_mxfront_is_imported():
    program = "import pickle, sys; print(len([*map(pickle.loads, pickle.load(sys.stdin.buffer))]))"
    contents = [STORED["5acc0e4 hybridized"][1], *(content for _, content, _ in STORED.values())]
    environment = os.environ | {"PYTHONPATH": str(Path(mx.__file__).parents[1])}
    printed = subprocess.check_output(
        [sys.executable, "-c", program], input=pickle.dumps(contents), env=environment
    )
    assert int(printed) == len(contents)


def test_a_module_of_the_table_needs_no_file():
    program = """if True:
        import pickle, sys
        from mxfront import gluon
        from mxfront._core import pickling as _pickling
        _pickling._PLACES.append(("cli.gone", "gluon.nn"))
        _pickling._OLD_MODULES.add("mxfront.cli.gone")
        sys.modules["mxfront"].__path__ = []  # So not even the package is found.
        assert pickle.loads(b"cmxfront.cli.gone\\nDense\\n.") is gluon.nn.Dense
    """
    environment = os.environ | {"PYTHONPATH": str(Path(mx.__file__).parents[1])}
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
