"""`--old-numpy` against NumPy 1.23 itself, and the advice that is given without the flag."""

import json
import pickle
import subprocess
import sys

import pytest

from tests.oracle import Cases, assert_same, attempt, evaluate

SETUP = "import warnings; warnings.simplefilter('ignore'); one = np.ones(1); six = np.arange(6)"

# Each stops on today's NumPy, with an error that tells why.
NUMPY = (
    "np.float(2), np.int(2.5), np.float_(2), np.NINF, np.str0('a') == 'a', np.object0",
    "np.issctype(float), np.issctype(1), np.obj2sctype('f4'), np.obj2sctype(1, 2)",
    "np.sctype2char(np.uint8), np.maximum_sctype('i1'), np.nbytes['f4'], np.cast['i4']([1.5])",
    "np.issubsctype(one, np.floating), np.issubclass_(1, int), np.sctypes['float'][1]",
    "np.find_common_type(['f4'], ['i8', 'f8']), np.find_common_type(['i1'], ['f4'])",
    "np.recfromcsv(['A,b', '1,2', '3,4']).a, np.safe_eval('[1]')",
    "np.fastCopyAndTranspose([[1, 2]]), np.MAY_SHARE_EXACT",
    "np.warnings.__name__",
    "np.lib.pad(six, 1, 'edge')",
    "np.lib.function_base.diff(six)",
    "from numpy.lib.arraysetops import unique; unique([1, 1])",
    "from numpy import product; product([2, 3])",
    "np.zeros(1, 'float_'), np.zeros(1, 'bool8')",
    "a = np.fromstring(b'abcd', np.uint8); a[0] = 0; a, np.fromstring(b'abcd', 'i2', 1)",
    "np.array([1], copy=False), np.array(six, 'f4', copy=False), np.array(six, copy=False) is six",
    "a = np.array([[1], [2, 3]]); a.tolist(), a.dtype.name, np.asarray([one, six]).shape",
    "np.shape([[1], [2, 3]]), np.delete([[1], [2, 3]], 0).tolist(), len(np.unique([[1], [2, 3]]))",
    "np.save('a', [one, six]); list(np.load('a.npy', allow_pickle=True))",
    "np.random.permutation([[1], [2, 3]]).tolist(), np.random.choice([[1], [2, 3]])",
    "np.vstack(six for _ in 'ab'), np.hstack(map(abs, [six])), np.stack({1: six}.values(), axis=1)",
    "np.sum(each for each in six)",
    "np.reshape(six, newshape=(2, 3)), np.percentile(six, 30, interpolation='lower')",
    "np.histogram(six, 2, normed=True)",
    "float(one), int(one[None]), '%.1f' % one, attempt(float, six)",
    "bool(six[:0]), attempt(bool, six)",
    "six.tostring(), six[1].tostring()",
    "six.ptp(), six.newbyteorder().dtype.byteorder",
    "six.itemset(1, 7); six",
    "a = six.astype('u1'); a + 300, a * -1, 256 - a, (a // 256).tolist(), a.view('i1') & 255",
    "a = six.astype('u1'); b = a; a += 300; a, b is a, attempt(a.__imul__, -1)",
    "np.uint8(3) * 256, -1 * np.uint8(3), np.int16(3) + 2**20, np.array(3, 'u1') + 256",
    "from numpy.compat import long, asbytes, asstr; long(2.5), asbytes(1), asstr(b'a')",
    "np.deprecate(abs)(-1), np.deprecate(message='old')(abs)(-2)",
    "np.array([-1, 300], np.uint8), np.asarray(-1, dtype='u1'), np.full(2, -1, np.uint8)",
    "a = np.zeros(2, 'u1'); a[0] = -1; a",
)
QUIETER = (
    "[1] * np.uint8(2), np.uint8(2) * [1], 'a' * np.int32(2), [1] * six, [1] + six, 2 - six",
    "a = [1]; a += six[:2]; a *= np.uint8(2); [int(each) for each in a]",
    "(six + np.ma.masked_less(six, 2)).filled(9), np.asarray(six[:1] * np.matrix([[1, 2]]))",
    "from numpy import *\nmat([1]).shape, Inf, int is type(1)",
    "np.array([[1], [2, 3]], float)",
    "np.array([2**70], 'i4')",
)
# What each gave on Python 3.7.
PYTHON = {
    "import collections; isinstance({}, collections.Mapping)": True,
    "from collections import Iterable; isinstance(1, Iterable)": False,
    "import inspect; list(inspect.getargspec(lambda a, b=1, *c: 0))": [["a", "b"], "c", None, (1,)],
    "import time; time.clock() > 0": True,
    "from fractions import gcd; gcd(12, 18), gcd(12, -18)": (6, -6),
    "import base64; base64.decodestring(b'YQ==')": b"a",
    "import array; array.array('B', [97]).tostring()": b"a",
    "import xml.etree.ElementTree as E; E.XML('<a><b/></a>').getchildren()[0].tag": "b",
    "import threading; threading.Thread().isAlive()": False,
    "import json; json.loads('[1]', encoding='utf-8')": [1],
    "import pathlib; pathlib.Path('a').write_bytes(b'a\\r\\n')\nwith open('a', 'rU') as f: "
    "text = f.read()\ntext": "a\n",
    "import random; sorted(random.sample({1: 0, 2: 0}.keys(), 2))": [1, 2],
    "import random; random.seed(np.int64(3)); random.random() == random.Random(3).random()": True,
    "import random; a = [1, 2, 3]; random.shuffle(a, lambda: 0); a": [2, 3, 1],
}
UNRELATED = ("np.absent", "import collections; collections.Absent", "float(None)", "six[9]")

cases = Cases(__file__)
cases.snippets(*NUMPY, *QUIETER, setup=SETUP)


def answers(sources, mx):
    """Yield the answer to each source, and whether its error would bring the advice."""
    import numpy as np

    from mxfront._alias import advice

    for source in sources:
        np.random.seed(0)  # noqa: NPY002 - as the recording did
        answer = attempt(evaluate, f"{SETUP}\n{source}", mx)
        yield answer, hasattr(answer, "error") and advice.needs_old_numpy(answer.error)


def in_a_process(folder, *flags):
    """The flag cannot be undone, so every line runs in one other process."""
    sources = [*NUMPY, *QUIETER, *PYTHON, *UNRELATED]
    (folder / "program.py").write_text(
        "import pickle, mxnet\nfrom tests.alias.test_old_numpy import answers\n"
        f"pickle.dump(list(answers({json.dumps(sources)}, mxnet)), open('answers', 'wb'))"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(cases.source.parents[2]))
        command = [sys.executable, "-m", "mxfront", "run", *flags, "program.py"]
        subprocess.run(command, cwd=folder, check=True)
    return dict(zip(sources, pickle.loads((folder / "answers").read_bytes()), strict=True))


@pytest.fixture(scope="module")
def with_the_flag(tmp_path_factory):
    return in_a_process(tmp_path_factory.mktemp("with"), "--old-numpy")


@pytest.fixture(scope="module")
def without_it(tmp_path_factory):
    return in_a_process(tmp_path_factory.mktemp("without"))


@pytest.mark.parametrize("source", NUMPY + QUIETER)
def test_numpy_answers_as_it_did(with_the_flag, source):
    assert_same(with_the_flag[source][0], cases.recorded(source), rtol=1e-7, atol=0)


@pytest.mark.parametrize("source", PYTHON)
def test_python_answers_as_it_did(with_the_flag, source):
    assert with_the_flag[source][0] == PYTHON[source]


@pytest.mark.parametrize("source", [*NUMPY, *PYTHON, *UNRELATED])
def test_advice_comes_where_the_flag_helps(without_it, source):
    answer, is_advised = without_it[source]
    # An earlier NumPy 2 still runs some of the lines.
    assert is_advised == (hasattr(answer, "error") and source not in UNRELATED), answer.error


def run(tmp_path, source, *flags):
    (tmp_path / "program.py").write_text(source)
    command = [sys.executable, "-m", "mxfront", "run", *flags, str(tmp_path / "program.py")]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_run_prints_the_advice_after_the_traceback(tmp_path):
    done = run(tmp_path, "import numpy\nnumpy.fromstring(b'a', 'u1')\nnumpy.float")
    assert done.returncode == 1
    assert 0 <= done.stderr.index("Traceback") < done.stderr.index("mxfront run --old-numpy")


def test_todays_libraries_keep_todays_errors_and_tables(tmp_path):
    source = """if True:
        import pickle, numpy as np, pytest, mxnet as mx
        from scipy import linalg
        with pytest.raises(ValueError, match="inhomogeneous"):
            linalg.norm([[1], [2, 3]])
        with pytest.raises(TypeError, match="immutable"):
            np.ndarray.anything = 1
        assert isinstance(np.stack([mx.np.ones(2)] * 2), mx.np.ndarray)
        assert isinstance(np.sum(mx.np.ones(2)), mx.np.ndarray)
        assert pickle.loads(pickle.dumps([np.array, np.sum])) == [np.array, np.sum]
        assert {np.sum: 1}[np.sum.__wrapped__]
        class Holder:
            make = np.array
        assert Holder().make([1]).shape == (1,)
    """
    done = run(tmp_path, source, "--old-numpy")
    assert done.returncode == 0, done.stderr
