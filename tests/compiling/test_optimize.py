"""`mxfront optimize`: what it keeps, what it leaves alone, and what it says of each."""

import json
from contextlib import nullcontext
from functools import partial

import pytest

from mxfront._compiling import build, optimize
from mxfront._compiling.errors import BuildError
from mxfront._profiling._ratios import Ratio
from mxfront._profiling._rounds import Comparison, Gain
from mxfront._profiling._target import Target

LOOPS = """\
def mix(state, i):
    return (state * 31 + i) % 1000003

def checksum(n):
    state = 0
    for i in range(n):
        state = mix(state, i)
    return state

def numbers(n):
    for i in range(n):
        yield i * i % 7 + i // 3
"""


def ledger_of(folder, script):
    folder.write("main.py", script)
    before = folder.files()
    run = folder.mxfront("optimize", "--json", "../ledger.json", "main.py")
    ledger = json.loads((folder.path.parent / "ledger.json").read_text())
    assert ledger["verdict"] in run.stdout
    after = folder.files()
    assert {file: after[file] for file in before} == before
    return ledger, sorted(file.name for file in after.keys() - before.keys())


def test_a_hot_loop_is_compiled_and_kept(folder):
    folder.write("loops.py", LOOPS)
    script = "import loops\nprint(loops.checksum(2_000_000), sum(loops.numbers(80_000)))"
    ledger, added = ledger_of(folder, script)
    assert added == [build.build_of(folder.path / "loops.py").name, "loops.types.toml"]
    assert ledger["same_output"]
    assert ledger["modules"]["loops"]["kept"]
    assert 1 < ledger["low"] < ledger["speedup"] < ledger["high"]
    reasons = {each["function"]: each["reason"] for each in ledger["functions"]}
    assert (reasons["checksum"], reasons["numbers"]) == (None, "it is a generator")
    answer = "m.checksum(1000), m.checksum(0), m.mix(2**70, 1), m.mix(0.5, 1)"
    assert folder.value("loops", answer) == folder.value("loops", answer, MXFRONT_TWINS="all")
    assert folder.value("loops", "m.__file__").endswith(added[0])


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("import time\ntime.sleep(0.4)", "% waiting"),
        ("import numpy as np\nx = np.ones(10**6)\nfor _ in range(40): np.sin(x)", "in kernels"),
        (f"{LOOPS}\nchecksum(2_000_000)", "is the script: move "),
    ],
    ids=["waiting", "kernels", "script"],
)
def test_nothing_is_compiled_where_that_cannot_help(folder, script, said):
    ledger, added = ledger_of(folder, script)
    assert not added
    assert said in ledger["verdict"]
    assert ("checksum" in ledger["verdict"]) == ("checksum" in script)


@pytest.fixture
def run(folder, monkeypatch):
    """Optimise in this process, with a build that is only a file, which Python ignores."""
    folder.write("loops.py", LOOPS)
    folder.write("loops.types.toml", "# Mine.\n[checksum]\n")
    monkeypatch.setattr(build, "build_of", lambda source: source.with_suffix(".built"))
    monkeypatch.setattr(build, "build", lambda source: build.build_of(source).touch() or {})

    monkeypatch.setattr(optimize, "alternate", partial(optimize.alternate, rounds=2))

    def run(line=""):
        folder.write("main.py", f"import loops, os\nprint(loops.checksum(400_000))\n{line}")
        before = folder.files()
        monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
        try:
            target = Target(str(folder.path / "main.py"))
            ledger = optimize.optimize(target, b"", lambda _: nullcontext(lambda *_: None))
        finally:
            assert folder.files() == before
        return next(each for each in ledger.modules if each.name == "loops").reason

    return run


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("print(os.environ['MXFRONT_TWINS'])", "it changed line 2 of the output"),
        ("print(os.getpid())", "line 2 varies even in Python"),
        ("1 / len(os.environ['MXFRONT_TWINS'])", "failed with it compiled: ZeroDivisionError"),
    ],
)
def test_a_build_is_dropped_unless_the_output_is_the_same(run, line, reason):
    assert reason in run(line)


def test_a_build_is_dropped_unless_its_gain_is_measurable(run, monkeypatch):
    def alternate(_, contrasts, first, **__):
        return Comparison(dict.fromkeys(contrasts, Gain(Ratio(1.05, 0.9, 1.2), 1, 1, 5)), first, {})

    monkeypatch.setattr(optimize, "alternate", alternate)
    assert run() == "its gain is not measurable"


def test_an_error_puts_the_files_back(run, monkeypatch):
    def fail(_):
        raise BuildError("Cython refuses loops.py")

    monkeypatch.setattr(build, "build", fail)
    with pytest.raises(BuildError):
        run()
