"""`mxfront profile` on real programs. The margins are wide, so that a busy machine passes."""

import json
import os
import shutil
import signal
import subprocess
import sys
from textwrap import dedent

import pytest

from mxfront import accelerators
from mxfront._cli import main

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the native sampler needs Linux")

COMMAND = [sys.executable, "-m", "mxfront", "profile"]
PRELUDE = """\
import os, sys, threading, time
import numpy as np
import mxfront as mx

def repeat(work, seconds=0.25):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        work()

def count():
    return sum(i * i for i in range(5000))

x = mx.nd.ones((16, 8, 8))

def index():
    for _ in range(200):
        x[3]; x[:, 2]; x[1, ::2]; x[2:9, 1:5]; x[..., 0]; x[4, 2] = 1.0
"""


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def profile(tmp_path, capfd, monkeypatch):
    def run(source, *options, status=0, **environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        (tmp_path / "job.py").write_text(PRELUDE + dedent(source), encoding="utf-8")
        assert main(["profile", "--json", "out.json", *options, "job.py"]) == status
        report = json.loads((tmp_path / "out.json").read_text())
        assert set(report["shares"]) == {"user", "frontend", "kernels", *accelerators()}
        assert sum(report["shares"].values()) == pytest.approx(1)
        assert sum(report["split"].values()) == pytest.approx(1)
        report["by_name"] = {each["function"]: each for each in report["functions"]}
        report["out"], report["err"] = capfd.readouterr()
        return report

    return run


@pytest.mark.parametrize(
    ("source", "part"),
    [
        ("repeat(index, 1.5)", "indexing"),
        ("a = mx.nd.ones((400, 400)); repeat(lambda: mx.nd.dot(a, a))", "kernels"),
        ("a = mx.nd.ones((900, 900)); repeat(lambda: a + a)", "kernels"),
        ("a = np.ones((400, 400)); repeat(lambda: a @ a)", "kernels"),
        ("repeat(count)", "user"),
    ],
)
def test_the_largest_share_is_the_planted_one(profile, source, part):
    report = profile(source)
    assert max(report["shares"], key=report["shares"].get) == part
    if part != "indexing":
        assert report["shares"]["indexing"] < 0.1  # Freeing any array passes through it.


def test_freeing_its_variables_is_a_functions_own_time(profile):
    source = """
    def drop(numbers):
        pass

    values = np.random.default_rng(0).random(20_000)
    repeat(lambda: drop(values.tolist()), 0.6)
    """
    assert profile(source)["by_name"]["drop"]["share"] > 0.08


def own(report, name, kind):
    """The part of a function's time that is of one kind."""
    return report["by_name"][name]["split"][kind] / report["by_name"][name]["share"]


def test_the_users_functions_and_lines_are_ranked(profile, tmp_path):
    report = profile("repeat(count, 0.15)")
    best, line = report["candidates"][0], report["lines"][0]
    first = PRELUDE.splitlines().index("def count():") + 1
    assert (best["function"], best["file"], best["line"]) == (
        "count",
        str(tmp_path / "job.py"),
        first,
    )
    assert (line["file"], line["line"]) == (best["file"], first + 1)
    assert line["share"] > 0.8
    assert f"Compiling count (job.py:{first}) could gain" in report["out"]


def test_each_function_has_its_kind_of_time(profile):
    report = profile(
        """
        import fractions, json, math, random, re
        a, large, y = np.ones((60, 60)), np.ones(10**6), mx.np.ones((60, 60))
        numbers, word = [random.random() for _ in range(20_000)], re.compile(r"\\w+")

        def interpreter_builtins():
            for i in range(2000): max(i, 7) + math.sqrt(i)
        def interpreter_elements():
            for i in range(60): a[i, 1] = a[1, i] * 0.5 + np.sum(a[i] * 0)
        def interpreter_ours():
            for i in range(60): y[i, 1] = y[1, i] * 0.5 + x[1, 2, 3].asscalar()
        def kernel_numpy(): np.exp(large)
        def kernel_with_the_gil(): np.array(numbers)
        def library_sorted(): sorted(numbers)
        def library_search(): return 2 in numbers
        def library_re(): word.findall("some words on a line " * 9)
        def library_json(): json.dumps(numbers[:20])
        def library_python(): fractions.Fraction(1, 3).limit_denominator(2)
        def library_integers(n=7**5000):
            for _ in range(100): n = n * 10 // 9
        def waiting_sleep(): time.sleep(0.1)

        for name, work in list(globals().items()):
            if name.startswith(("interpreter_", "kernel_", "library_")):
                repeat(work, 0.1)
        waiting_sleep()
        """
    )
    planted = {name: name.partition("_")[0] for name in report["by_name"] if "_" in name}
    assert len(planted) == 12
    assert not {x: y for x, kind in planted.items() if (y := own(report, x, kind)) < 0.6}


def test_a_program_bound_by_kernels_is_told_so(profile):
    report = profile("a = np.ones((400, 400)); repeat(lambda: a @ a)")
    assert report["verdict"].startswith("Nothing is worth converting")
    assert "of the time is spent in kernels" in report["out"]


def test_rivals_for_the_processor_do_not_move_the_shares(profile):
    core = min(os.sched_getaffinity(0))
    spin = f"import os; os.sched_setaffinity(0, [{core}])\nwhile True: pass"
    rivals = [subprocess.Popen([sys.executable, "-c", spin]) for _ in range(2)]
    try:
        report = profile(
            f"""
            a = np.ones((300, 300))
            repeat(count, 0.2)
            os.sched_setaffinity(0, [{core}])
            repeat(lambda: a @ a, 0.2)
            time.sleep(0.2)
            """,
            OPENBLAS_NUM_THREADS="1",
        )
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    for kind in ("interpreter", "kernel", "waiting"):
        assert report["split"][kind] == pytest.approx(1 / 3, abs=0.1)


@pytest.mark.parametrize("sampler", ["native", "python"])
def test_child_processes_are_sampled(profile, tmp_path, sampler):
    names = ("fork", "spawn", "command")
    loop = (
        "    end = time.process_time() + 0.2\n    while time.process_time() < end: [*range(99)]\n"
    )
    (tmp_path / "work.py").write_text(
        "import time\n" + "".join(f"def {x}():\n{loop}" for x in names)
    )
    (tmp_path / "sitecustomize.py").write_text("is_mine = True")
    (tmp_path / "pools.py").write_text(
        "import multiprocessing, sitecustomize, work\n"
        "assert sitecustomize.is_mine\n"
        "if __name__ == '__main__':\n"
        "    for name in ('fork', 'spawn'):\n"
        "        with multiprocessing.get_context(name).Pool(1) as pool:  # It kills its worker.\n"
        "            pool.apply(getattr(work, name))\n"
        "    work.command()\n"
    )
    report = profile(
        "import subprocess; subprocess.run([sys.executable, 'pools.py'], check=True)",
        MXFRONT_SAMPLER=sampler,
        PYTHONPATH=os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]),
    )
    shares = [report["by_name"][name]["share"] for name in names]
    assert min(shares) > 0.6 * max(shares)
    assert sum(shares) > 0.3
    assert (report["sampler"], report["processes"] >= 4) == (sampler, True)


def test_the_python_sampler_steps_in_for_a_missing_one(profile, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys; sys.modules['mxfront._profiling._sampler'] = None"
    )
    report = profile(
        """
        def multiply(a=np.ones((400, 400))): a @ a
        def rest(): time.sleep(0.2)
        repeat(count, 0.2); repeat(multiply, 0.2); rest()
        """,
        PYTHONPATH=os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")]),
    )
    assert "The Python sampler was used" in report["out"]
    assert own(report, "count", "interpreter") > 0.6
    assert report["by_name"]["multiply"]["split"]["kernel"] > 0.1
    assert own(report, "rest", "waiting") > 0.9


COMPILED = """\
import cython
import numpy as np

@cython.cfunc
def mixed(h: cython.ulong) -> cython.ulong:
    for _ in range(9):
        h = h % 1000003 * 48271 % 2147483647 + h // (h % 7 + 1)
    return h

def digest(n: cython.long):
    h: cython.ulong = n
    for _ in range(n):
        h = mixed(h)
    return h

def total(a):
    return np.sum(a)
"""


@pytest.mark.skipif(not shutil.which("addr2line"), reason="compiled lines need binutils")
@pytest.mark.parametrize(
    ("file", "builder"),
    [
        ("fast.py", ["mxfront", "compile"]),
        ("fast.pyx", ["Cython.Build.Cythonize", "-3i"]),
    ],
)
def test_compiled_lines_appear_as_such(profile, tmp_path, file, builder):
    pytest.importorskip("Cython")
    (tmp_path / file).write_text(COMPILED)
    environment = {**os.environ, "CFLAGS": "-O1 -g1"}
    subprocess.run([sys.executable, "-m", *builder, file], env=environment, check=True)
    report = profile(
        "import fast; a = np.broadcast_to(1.0, 10**8)\n"  # Short calls leave samples to `repeat`.
        "repeat(lambda: fast.digest(10**6)); repeat(lambda: fast.total(a), 0.1)"
    )
    line = report["lines"][0]
    assert (line["function"], line["file"], line["line"]) == ("mixed", str(tmp_path / file), 7)
    assert report["by_name"]["mixed"]["line"] == 4
    assert own(report, "mixed", "compiled") == pytest.approx(1)
    assert own(report, "total", "kernel") > 0.6
    assert report["verdict"].startswith("Nothing is worth converting")


def test_a_twins_functions_are_ranked_with_amdahls_bound(profile):
    report = profile("repeat(index, 0.6)", MXFRONT_PYTHON="indexing")
    candidates = report["candidates"]
    assert report["shares"]["indexing"] > 0.7
    twin = next(each for each in candidates if each["part"] != "user")
    assert twin["file"] == "mxfront/_py/indexing.py"
    assert candidates == sorted(candidates, key=lambda each: -each["share"])
    assert twin["bound"] == pytest.approx(1 / (1 - twin["share"]))
    assert "Python twins are in use" in report["out"]


def test_sleep_is_the_users_time_and_is_not_cut_short(profile):
    report = profile(
        "import signal\nsignal.signal(signal.SIGALRM, lambda *_: None)\n"
        "signal.setitimer(signal.ITIMER_REAL, 0.3); signal.pause(); time.sleep(0.1)"
    )
    assert report["seconds"] >= 0.4
    assert report["shares"]["user"] > 0.9
    assert report["waiting_seconds"] > 0.3


def test_a_threads_work_replaces_the_wait_for_it(profile):
    report = profile("t = threading.Thread(target=repeat, args=(index, 0.4)); t.start(); t.join()")
    assert report["shares"]["indexing"] > 0.3
    assert report["split"]["waiting"] < 0.2


def test_imports_are_set_apart_but_not_the_users_work_in_one(profile, tmp_path):
    (tmp_path / "work.py").write_text("import time\ntime.sleep(0.2)\n")
    report = profile("import scipy.special, work")
    assert report["import_seconds"] > 0.02
    assert report["seconds"] - report["import_seconds"] > 0.15
    assert report["shares"]["user"] > 0.95


def test_forks_threads_recursion_and_short_lived_code_do_no_harm(profile):
    report = profile(
        """
        def descend(n):
            return sum(descend(n - 1) for _ in "1") if n else 1

        def churn():
            exec(compile("def f(): yield from map(abs, [1, 2])\\nsum(f())", "<made>", "exec"), {})
            assert descend(300) == 1

        threads = [threading.Thread(target=repeat, args=(churn, 0.05)) for _ in range(3)]
        for thread in threads:
            thread.start()
        repeat(churn, 0.1)
        for thread in threads:
            thread.join()
        if not os.fork():
            repeat(churn, 0.02)
            sys.exit(7)
        print("child", os.waitstatus_to_exitcode(os.wait()[1]))
        """
    )
    assert report["out"].startswith("child 7\n")
    assert report["shares"]["user"] > 0.9


def test_unbuffered_output_to_a_full_pipe_is_whole(tmp_path):
    (tmp_path / "job.py").write_text("print(chr(64) * 20_000_000)")
    environment = {**os.environ, "PYTHONUNBUFFERED": "1"}
    result = subprocess.run([*COMMAND, "job.py"], env=environment, capture_output=True, check=True)
    assert result.stdout.count(b"@") == 20_000_000


def test_a_module_runs_as_under_python(tmp_path, capfd):
    (tmp_path / "job.py").write_text("import sys; print(__name__, sys.argv, sys.path)")
    words = ["-m", "job", "--json", "two words"]
    expected = subprocess.check_output([sys.executable, *words], text=True)
    assert main(["profile", "--html", "page.html", *words]) == 0
    assert capfd.readouterr().out.startswith(expected)


@pytest.mark.parametrize(
    ("ending", "status", "message"),
    [
        ("1 / 0", 1, "ZeroDivisionError"),
        ("sys.exit(3)", 3, "exited with status 3"),
        ("raise KeyboardInterrupt", 130, "was interrupted"),
    ],
)
def test_a_failing_program_has_its_status_and_its_profile(profile, ending, status, message):
    assert message in profile(f"time.sleep(0.15); {ending}", status=status)["err"]


def test_a_crash_is_still_the_programs_own(tmp_path, capfd):
    (tmp_path / "job.py").write_text(
        "import ctypes, resource, time; resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "time.sleep(0.02); ctypes.string_at(0)"
    )
    assert main(["profile", "job.py"]) == 128 + signal.SIGSEGV
    assert "killed by signal" in capfd.readouterr().err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_process(tmp_path, number):
    (tmp_path / "job.py").write_text("import os\nprint(os.getpid(), flush=True)\nwhile True: pass")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "job.py"], text=True, **pipes) as command:
        child = int(command.stdout.readline())
        command.send_signal(number)
        assert "job.py was interrupted" in command.communicate(timeout=30)[1]
    assert command.returncode == 128 + number
    assert not os.path.exists(f"/proc/{child}")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["absent.py"], 2, "absent.py: No such file"),
        (["--json", "nowhere/out.json", "job.py"], 1, "there is no folder nowhere"),
        (["--html", ".", "job.py"], 1, "it is a folder"),
        (["--json", "job.py", "job.py"], 1, "cannot be the report"),
    ],
)
def test_mistakes_are_named_before_the_run(tmp_path, capfd, words, status, message):
    (tmp_path / "job.py").write_text("print('ran')")
    assert main(["profile", *words]) == status
    out, err = capfd.readouterr()
    assert not out
    assert message in err
