"""`mx.profiler`: what reaches the trace and the table, and when."""

import json
import subprocess
import sys
import time

import pytest

import mxfront as mx
from mxfront import profiler


@pytest.fixture
def trace(tmp_path):
    """Configure the profiler, and return a function that dumps and reads the events."""
    path = tmp_path / "trace.json"

    def events(phase):
        profiler.dump(finished=False)
        return [e for e in json.loads(path.read_text())["traceEvents"] if e["ph"] == phase]

    events.path = path
    profiler.set_config(filename=path, aggregate_stats=True)
    yield events
    profiler.dump()
    profiler.dumps(reset=True)
    profiler.set_config()


def operator_counts():
    rows = json.loads(profiler.dumps(format="json"))["Time"].get("operator", {})
    return {name: row["Count"] for name, row in rows.items()}


def test_every_operator_is_seen_even_on_a_fast_path(trace):
    x = mx.nd.ones(4)
    profiler.set_state("run")
    y = x + x
    y *= 2
    y = (y + x).sum()
    profiler.set_state("stop")
    x - x
    assert y.asscalar() == 20
    assert [e["name"] for e in trace("X")] == [
        "broadcast_add",
        "_mul_scalar",
        "broadcast_add",
        "sum",
    ]
    assert operator_counts() == {"broadcast_add": 2, "_mul_scalar": 1, "sum": 1}


def test_pause_and_resume(trace):
    x = mx.nd.ones(4)
    profiler.resume()  # It does not start a stopped profiler.
    x.exp()
    profiler.set_state("run")
    profiler.pause()
    x.log()
    profiler.resume()
    x.tanh()
    assert operator_counts() == {"tanh": 1}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"profile_imperative": False}, {"relu"}),
        ({"profile_symbolic": False}, {"exp"}),
        ({"profile_symbolic": False, "profile_all": True}, {"relu", "exp"}),
    ],
)
def test_graphs_and_arrays_are_chosen_apart(trace, options, expected):
    profiler.set_config(filename=trace.path, aggregate_stats=True, **options)
    profiler.set_state("run")
    mx.sym.relu(mx.sym.var("x")).eval(x=mx.nd.ones(2).exp())
    assert set(operator_counts()) == expected


def test_memory_follows_the_results_that_are_held(trace):
    x = mx.nd.ones(1000)
    profiler.set_state("run")
    y = x.exp()
    z = y.exp()
    del y, z
    levels = [e["args"]["Memory: cpu/0"] for e in trace("C")]
    assert [level - levels[-1] for level in levels] == pytest.approx([4, 8, 4, 0])


def test_a_program_adds_its_own_events(trace):
    profiler.set_state("run")
    domain = profiler.Domain("mine")
    with domain.new_task('a "task"'):
        time.sleep(0.01)
    for span in (domain.new_frame("frame"), profiler.Event("event")):
        span.start()
        span.stop()
    counter = domain.new_counter("items", 3)
    counter += 4
    counter.decrement()
    domain.new_marker("here").mark("thread")

    spans = trace("X")
    assert [(e["cat"], e["name"]) for e in spans] == [
        ("mine", 'a "task"'),
        ("mine,frame", "frame"),
        ("event", "event"),
    ]
    assert spans[0]["dur"] >= 10_000  # Microseconds.
    assert [e["args"]["items"] for e in trace("C")] == [3, 7, 6]
    assert [(e["name"], e["s"]) for e in trace("i")] == [("here", "t")]


def test_the_table_is_sorted_and_can_be_reset(trace):
    x = mx.nd.ones(2)
    profiler.set_state("run")
    x.exp().log().log()
    for ascending, expected in ((False, ["log", "exp"]), (True, ["exp", "log"])):
        lines = profiler.dumps(sort_by="count", ascending=ascending).splitlines()
        rows = lines[lines.index("operator") + 4 :][:2]
        assert [row.split()[0] for row in rows] == expected
    profiler.dumps(reset=True)
    assert operator_counts() == {}


def test_a_finished_dump_stops_and_starts_afresh(trace):
    profiler.set_state("run")
    mx.nd.ones(2).exp()
    profiler.dump()
    assert "exp" in trace.path.read_text()
    mx.nd.ones(2).log()
    assert trace("X") == []


def test_a_continuous_dump_needs_no_call(trace):
    profiler.set_config(filename=trace.path, continuous_dump=True, dump_period=0)
    profiler.set_state("run")
    mx.nd.ones(2).exp()
    assert "exp" in trace.path.read_text()


def test_the_trace_is_written_at_exit(tmp_path):
    program = "import sys, mxfront as mx; mx.profiler.set_config(filename=sys.argv[1]);"
    program += "mx.profiler.set_state('run'); mx.nd.ones(2).exp()"
    subprocess.run([sys.executable, "-c", program, tmp_path / "t.json"], check=True)
    assert "exp" in (tmp_path / "t.json").read_text()


def test_bad_arguments_are_named():
    with pytest.raises(mx.MXNetError, match="did you mean 'filename'"):
        profiler.set_config(file_name="x")
    with pytest.raises(mx.MXNetError, match="server"):
        profiler.set_state("run", profile_process="server")
    with pytest.raises(ValueError, match="'start'"):
        profiler.set_state("start")
