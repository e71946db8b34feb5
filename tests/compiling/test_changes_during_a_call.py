"""Code from elsewhere may change anything while a compiled function runs."""

import sys
import threading
from types import SimpleNamespace

import pytest

from tests.compiling.pairs import Pair, lines_interpreted, outcome

SOURCE = """
SCALE = 2
STOP = False

def twice(x):
    return x * 2

def scaled(x):
    return x * SCALE

def in_the_loop(hook):
    total = 0
    for i in range(4):
        total += i * SCALE + twice(i)
        hook()
    return total

def in_an_inner_loop(hook):
    total = 0
    for _ in range(3):
        for i in range(4):
            total += i * SCALE + twice(i)
        hook()
    return total

def in_a_helper(hook):
    first = scaled(3)
    hook()
    return first, scaled(3)

def in_a_block(hook):
    try:
        hook()
        return SCALE, twice(3)
    finally:
        pass

def waiting(started, limit):
    started()
    turns = 0
    while not STOP and turns < limit:
        turns += 1
    return turns < limit

def asking(box, items):
    total = 0
    for _ in range(4):
        total += len(items) + box.size
        if items:
            total += box.size
    return total

def caught(x):
    error = 0
    try:
        1 // x
    except ZeroDivisionError as error:
        pass
    return error

def drained(items):
    source = iter(items)
    return sum(next(source) for _ in range(3))
"""
HOOKED = ("in_the_loop", "in_an_inner_loop", "in_a_helper", "in_a_block")


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    source = tmp_path_factory.mktemp("changes") / "changing_samples.py"
    source.write_text(SOURCE)

    def exercise(module):
        for name in HOOKED:
            getattr(module, name)(int)
        module.waiting(int, 3)
        module.asking(SimpleNamespace(size=1), [1])
        module.caught(1)
        module.drained([1, 2, 3])

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CFLAGS", "-O0")
        return Pair(source, exercise)


@pytest.mark.parametrize("change", [("SCALE", 10), ("twice", abs), ("scaled", abs)], ids=str)
@pytest.mark.parametrize("name", HOOKED)
def test_a_replaced_global_counts_at_once(pair, name, change):
    def result(module):
        with pytest.MonkeyPatch.context() as patch:
            return getattr(module, name)(lambda: patch.setattr(module, *change))

    assert result(pair.compiled) == result(pair.twin)


@pytest.mark.parametrize("name", HOOKED)
def test_without_a_change_the_call_stays_compiled(pair, name):
    assert lines_interpreted(getattr(pair.compiled, name), int) <= 2


def test_another_thread_can_set_a_flag(pair, monkeypatch):
    timer = threading.Timer(
        sys.getswitchinterval(), monkeypatch.setattr, (pair.compiled, "STOP", 1)
    )
    assert pair.compiled.waiting(timer.start, 10**9)
    timer.join()


@pytest.mark.parametrize("method", ["__len__", "__bool__"])
def test_asking_an_object_may_change_another(pair, method):
    def result(module):
        box = SimpleNamespace(size=1)

        def grow(_):
            box.size += 1
            return True

        return module.asking(box, type("Items", (list,), {method: grow})())

    assert result(pair.compiled) == result(pair.twin)


def test_a_handler_unbinds_its_name(pair):
    assert outcome(pair.compiled, "caught", (0,))[0] is UnboundLocalError


def test_a_generator_does_not_pass_on_the_end_of_an_iterator(pair):
    assert outcome(pair.compiled, "drained", ([1],))[0] is RuntimeError
