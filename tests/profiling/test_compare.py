import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mxfront as mx
from mxfront._cli import _repeating, main
from mxfront._profiling import _compare
from mxfront._profiling._compare import CYTHON, compare_twins
from mxfront._profiling._rounds import Comparison, Gain, Run
from mxfront._profiling._target import Target

# These choose their own backends, so one half of the suite is enough.
compiled = pytest.mark.skipif("python" in mx.accelerators().values(), reason="needs all of Cython")

# It tells which form of it runs.
MODULE = """\
import time
def work():
    time.sleep(0.2)
    return __file__.endswith(".py")
"""
INDEXING = """\
import mxfront as mx
x = mx.nd.zeros((9, 9), dtype="int32")
for _ in range(20_000):
    x[1, 2:5]
"""


@pytest.fixture(autouse=True)
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(mx.__file__).parents[1]))
    monkeypatch.setattr(_repeating, "_INPUT_WAIT_SECONDS", 0)
    Path("script.py").touch()
    return Path("script.py")


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """A folder with `ours`, from `mxfront compile`, and `pack.theirs`, from `cythonize`."""
    folder = tmp_path_factory.mktemp("builds")
    (folder / "pack").mkdir()
    (folder / "pack/__init__.py").touch()
    for file in ("ours.py", "pack/theirs.py"):
        (folder / file).write_text(MODULE)
    assert main(["compile", str(folder / "ours.py")]) == 0
    command = [sys.executable, "-m", "Cython.Build.Cythonize", "-3", "-i", "pack/theirs.py"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def modules(builds):
    shutil.copytree(builds, ".", dirs_exist_ok=True)


@pytest.fixture
def compare(capsys):
    def run(*words):
        status = main(["compare", "--json", "out.json", *words])
        return status, capsys.readouterr().out, json.loads(Path("out.json").read_text())

    return run


@pytest.fixture
def rows(script, monkeypatch):
    """The modules that would be timed for a script."""

    def untimed(run, contrasts, **_):
        return Comparison(dict.fromkeys(contrasts, Gain(None, 1, 1, 1)), CYTHON, {})

    def find(source):
        script.write_text(source)
        return set(compare_twins(Target("script.py"), b"", None, None).modules)

    monkeypatch.setattr(_compare, "alternate", untimed)
    return find


@pytest.fixture
def simulate(monkeypatch, compare):
    """Run the command on a model of a program that uses two modules. Only `indexing` matters."""

    def run(printed, used=("mxfront._py.indexing", "mxfront._py.vm")):
        noise = np.random.default_rng(0)

        def model(target, stdin, setup):
            twins = setup.environment["MXFRONT_PYTHON"]
            seconds = 3 if twins in ("all", "indexing") else 1
            return Run(seconds * noise.uniform(1, 1.02), printed(twins))

        def survey(target, stdin, setup, seconds=None):
            result = {"seconds": 1, "twins": {}, "accelerators": {}}
            return result, model(target, stdin, setup).printed, set(used)

        monkeypatch.setattr(_compare, "_time", model)
        monkeypatch.setattr(_compare, "_survey", survey)
        return compare("script.py")

    return run


def test_only_the_module_that_matters_gains(simulate):
    status, text, report = simulate(lambda twins: "done")
    assert (status, report["same_output"], report["difference"]) == (0, True, None)
    assert report["low"] < 3 < report["high"]
    assert report["modules"].keys() == {"indexing", "vm"}
    for name, gain in report["modules"].items():
        assert gain["low"] < (3 if name == "indexing" else 1) < gain["high"]
    assert text.count("no measurable difference") == 1


def test_a_users_module_keeps_a_name_that_one_of_ours_has(simulate):
    _, _, report = simulate(lambda twins: "done", ["indexing", "mxfront._py.indexing"])
    gains = {name: round(gain["speedup"]) for name, gain in report["modules"].items()}
    assert gains == {"indexing": 1, "mxfront.indexing": 3}


def test_a_difference_names_the_line_and_the_twin(simulate):
    status, text, report = simulate(lambda twins: f"start\n[b]{twins in ('vm', 'all')}")
    assert (status, report["same_output"]) == (1, False)
    assert report["difference"] == {
        "twins": "vm",
        "line": 2,
        "expected": "[b]False",
        "got": "[b]True",
    }
    assert "with the twin of vm: [b]True" in text
    assert "MXFRONT_PYTHON=vm should" in text


@pytest.mark.parametrize("used", [[], ["mxfront._py.vm"]])
def test_a_program_that_differs_from_itself_is_told_so(simulate, used):
    times = iter(range(1000))
    _, text, _ = simulate(lambda twins: f"took {next(times)} ms", used)
    assert "line 1" in text
    assert "even with Cython alone" in text


@compiled
def test_real_runs_get_their_twins_and_the_input(script):
    script.write_text(INDEXING + "print(input(), mx.accelerators()['indexing'])")
    report = compare_twins(Target("script.py"), b"given\n", 2, lambda *_: None).as_json()
    assert list(report["difference"].values()) == ["indexing", 1, "given cython", "given python"]
    assert report["repeats"] == 2


@compiled
def test_importing_mxfront_uses_no_accelerator(rows):
    assert rows("import mxfront.gluon, mxfront.module") == set()


@compiled
@pytest.mark.parametrize(
    "source",
    [
        "exec({!r})",
        "import threading; threading.Thread(target=exec, args=[{!r}, dict()]).start()",
        "import subprocess, sys; subprocess.run([sys.executable, '-c', {!r}])",
    ],
    ids=["itself", "thread", "child"],
)
def test_only_accelerators_that_work_get_a_row(rows, source):
    found = rows(source.format(INDEXING))
    assert "indexing" in found
    assert not found & {"traversal", "vm"}


@compiled
@pytest.mark.parametrize(
    ("dtype", "size", "is_used"),
    [("float32", 9, True), ("float16", 9999, True), ("float16", 9, False)],
)
def test_the_c_kernels_get_a_row_where_they_serve(rows, dtype, size, is_used):
    source = f"import mxfront as mx; mx.nd.exp(mx.nd.softmax(mx.nd.ones({size}, dtype={dtype!r})))"
    assert ("kernels" in rows(source)) == is_used


def test_a_program_without_compiled_modules_is_not_timed(script, compare):
    script.write_text("print(sum(range(1000)))")
    status, text, report = compare("script.py")
    assert (status, report["modules"], report["speedup"], report["repeats"]) == (0, {}, 1, 0)
    assert "nothing to compare" in text


@compiled
@pytest.mark.usefixtures("modules")
@pytest.mark.parametrize("name", ["ours", "pack.theirs"])
def test_a_users_module_is_swapped(script, compare, name):
    script.write_text(f"import ours, pack.theirs; print({name}.work())")
    status, text, report = compare("--repeats", "2", "script.py")
    assert (status, list(report["modules"])) == (1, [name])
    assert report["difference"] == {"twins": name, "line": 1, "expected": "False", "got": "True"}
    assert "all together" not in text


@compiled
@pytest.mark.usefixtures("modules")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_module_that_only_workers_use_is_found(rows, method):
    assert rows(
        "import multiprocessing\n"
        "def job():\n"
        "    import ours; ours.work()\n"
        "if __name__ == '__main__':\n"
        f"    with multiprocessing.get_context({method!r}).Pool(1) as pool: pool.apply(job)"
    ) == {"ours"}


@compiled
@pytest.mark.usefixtures("modules")
def test_an_outdated_build_is_refused(script, capsys):
    Path("ours.py").write_text(MODULE + "# edited")
    script.write_text("import ours; ours.work()")
    assert main(["compare", "script.py"]) == 1
    assert "older than its source: run `mxfront compile " in capsys.readouterr().err


def test_two_commands(compare, monkeypatch):
    monkeypatch.setattr("mxfront._cli._compare.standard_input", lambda: b"given\n")
    commands = ["sleep 0.5; cat; echo >> a", "echo given; echo >> b"]
    status, text, report = compare("--commands", *commands, "--repeats", "3")
    assert (status, report["same_output"], report["modules"]) == (0, True, {})
    assert [each["command"] for each in report["commands"]] == commands
    assert report["commands"][0]["seconds"] >= 0.5
    assert report["speedup"] > 1
    assert Path("a").read_text() == Path("b").read_text() == "\n" * 4
    assert "the speed of A" in text


def test_commands_that_print_different_things(compare):
    status, text, report = compare("--repeats", "2", "--commands", "echo 1", "echo 2")
    assert (status, report["same_output"]) == (1, False)
    assert "with command A: 1\n  with command B: 2" in text


def test_a_failing_command_is_named(capsys):
    assert main(["compare", "--commands", "true", "echo sorry >&2; exit 3"]) == 3
    message = capsys.readouterr().err
    assert message.startswith("sorry\n")
    assert message.endswith("exited with status 3 (with command B)\n")


@pytest.mark.parametrize(
    "words", [[], ["--commands", "a", "b", "script.py"], ["--old-numpy", "--commands", "a", "b"]]
)
def test_it_takes_a_script_or_commands(words, capsys):
    assert main(["compare", *words]) == 2
    assert "either a script" in capsys.readouterr().err


def test_a_failure_shows_its_traceback_and_writes_nothing(script, capsys):
    script.write_text("print('so far'); 1 / 0")
    assert main(["compare", "--json", "out.json", "script.py"]) == 1
    message = capsys.readouterr().err
    assert message.startswith("so far\nTraceback")
    assert message.endswith("script.py exited with status 1 (with all of Cython)\n")
    assert not Path("out.json").exists()


@pytest.mark.parametrize("repeats", ["1", "-3", "many"])
def test_too_few_repeats_are_refused(repeats, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["compare", "--repeats", repeats, "script.py"])
    assert "2 runs or more" in capsys.readouterr().err
