"""A program runs as under `python`, which is the oracle here, and leaves nothing behind."""

import argparse
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import mxfront as mx
from mxfront._profiling import _target
from mxfront._profiling._stopwatch import stopwatch
from mxfront._profiling._target import Target, TargetError

REPORTER = """\
import sys, __main__
print(sys.argv, sys.orig_argv[1:], sys.path, sorted(globals()), __file__, __package__, input())
print(vars(__main__) is globals(), type(__loader__))
def fail():
    raise ValueError("planted")
fail()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(mx.__file__).parents[1]))


def parse(words):
    parser = argparse.ArgumentParser()
    parser.add_argument("--json")
    _target.add_arguments(parser)
    return _target.from_options(parser.parse_args(words))


def run(source):
    Path("script.py").write_text(source)
    return _target.run(Target("script.py"), stopwatch, stdin=subprocess.DEVNULL)


@pytest.mark.parametrize("program", [["app/__main__.py"], ["-m", "app"], ["app"]])
def test_it_runs_as_under_python(program, capfd):
    Path("app").mkdir()
    Path("app/__main__.py").write_bytes(REPORTER.replace("\n", "\r\n").encode("utf-8-sig"))
    Path("input").write_text("typed\n")
    words = [*program, "--json", "two words", "--", "-h"]
    with open("input", "rb") as stdin:
        status = subprocess.run([sys.executable, *words], stdin=stdin, check=False).returncode
    expected = capfd.readouterr()
    with open("input", "rb") as stdin:
        outcome = _target.run(parse(["--json", "ours", *words]), stopwatch, stdin=stdin)
    assert (outcome.returncode, capfd.readouterr()) == (status, expected)
    assert "ValueError: planted" in expected.err


def test_the_hook_outlasts_the_programs_threads():
    outcome = run("import threading; threading.Timer(0.1, int).start()")
    assert outcome.check()["seconds"] >= 0.1


@pytest.mark.parametrize(
    ("source", "status", "message"),
    [
        ("raise SystemExit(7)", 7, "exited with status 7"),
        ("raise KeyboardInterrupt", 130, "was interrupted"),
        ("import signal; signal.raise_signal(9)", 137, "killed by signal 9"),
        ("import os; os._exit(0)", 1, "not measured"),
    ],
)
def test_a_failure_keeps_its_status(source, status, message):
    with pytest.raises(TargetError, match=message) as caught:
        run(source).check()
    assert caught.value.status == status


def test_it_runs_without_fcntl_or_process_groups(monkeypatch, capfd):
    monkeypatch.setattr(_target, "_IS_POSIX", False)
    monkeypatch.delattr(os, "killpg", raising=False)
    monkeypatch.delattr(signal, "SIGKILL", raising=False)
    Path("sitecustomize.py").write_text("import sys; sys.modules['fcntl'] = None")
    monkeypatch.setenv("PYTHONPATH", os.getcwd(), prepend=os.pathsep)
    assert run("import sys; print(sys.modules['fcntl'])").check()["seconds"] > 0
    assert capfd.readouterr().out == "None\n"


def test_a_program_may_close_every_descriptor():
    assert run("import os; os.closerange(3, 256)").check()["seconds"] > 0


def test_a_missing_script_has_pythons_status():
    with pytest.raises(TargetError, match=r"absent\.py: No such file") as caught:
        parse(["absent.py"])
    assert caught.value.status == 2


@pytest.mark.skipif(sys.platform != "linux", reason="SIGIO is fatal only on Linux")
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_no_process_outlives_the_command(number, status):
    # The script and its child hold a pipe open, so it ends only once both are gone.
    os.mkfifo("alive")
    Path("script.py").write_text(
        "import subprocess, time\n"
        "pipe = open('alive', 'wb', buffering=0)\n"
        "child = subprocess.Popen(['sleep', '60'], stdout=pipe)\n"
        "pipe.write(b'!'); time.sleep(60)"
    )
    with (
        open(os.open("alive", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe,
        subprocess.Popen(
            [sys.executable, "-m", "mxfront", "compare", "script.py"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            # A shell's background jobs inherit a SIGINT that is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
        ) as command,
    ):
        assert select.select([pipe], [], [], 30)[0]
        assert pipe.read(1) == b"!"
        command.send_signal(number)
        _, message = command.communicate(timeout=30)
        assert select.select([pipe], [], [], 30)[0]
        assert pipe.read(1) == b""
    assert command.returncode == status
    assert status < 0 or message == b"mxfront compare: error: script.py was interrupted\n"
