"""A sampler in Python, for where `_sampler.c` cannot run. It writes the same tree.

It is a thread, so it sees the program only when it gets the GIL. How that came about is its
evidence: from a thread that released the GIL, from one that was made to, or only after a long call.
"""

import _thread
import opcode
import sys
import time
from mmap import mmap
from types import CodeType, FrameType

from . import _tree

_MAX_DEPTH = 1024
# In nanoseconds. The processor clocks of Windows move in steps of the longer interval.
_INTERVAL = 15_625_000 if sys.platform == "win32" else 9_973_000
_LONG_CALL = 3 * _INTERVAL
_WORK_KEPT = 50_000_000
# Where the interpreter makes a thread hand the GIL over. It also does so after any call.
_HANDOVERS = {
    code for name, code in opcode.opmap.items() if "JUMP" in name or name in ("RESUME", "FOR_ITER")
}
_CALLS = {code for name, code in opcode.opmap.items() if "CALL" in name}
_WAITING_FILES = ("threading.py", "selectors.py", "connection.py", "thread.py", "pool.py")


class Sampler:
    """Samples this process's threads from now until `stop`."""

    def __init__(self, tree: mmap, work: mmap, is_main: bool) -> None:
        self._tree, self._work = tree, work
        self._main = _thread.get_ident() if is_main else None
        self._used = _tree.NODE.size
        self._symbols: dict[tuple[str, str, int], int] = {}
        self._children: dict[tuple[int, int, int], int] = {}
        self._work_seen = self._work_unspent = 0
        self._is_running, self._sampling = True, _thread.allocate_lock()
        _thread.start_new_thread(self._run, ())  # Not one that `threading` would list or join.

    def stop(self) -> None:
        """Stop sampling."""
        with self._sampling:
            self._is_running = False

    def _run(self) -> None:
        last = _clocks()
        while self._is_running:
            time.sleep(_INTERVAL / 1e9)
            frames, now = sys._current_frames(), _clocks()
            del frames[_thread.get_ident()]
            with self._sampling:
                if self._is_running and frames:
                    self._sample(frames, now[0] - last[0], max(0, now[1] - last[1]))
            del frames  # Or the program's variables would outlive their functions.
            last = _clocks()

    def _sample(self, frames: dict[int, FrameType], wall: int, cpu: int) -> None:
        # To get the GIL from a thread that holds it takes a switch interval more.
        was_held = min(wall, cpu) > _INTERVAL + 0.5e9 * sys.getswitchinterval()
        holders = [each for each in frames.values() if _was_made_to_yield(each, was_held)]
        active = holders or [
            frame
            for frame in frames.values()
            if not frame.f_code.co_filename.endswith(_WAITING_FILES) and cpu > _INTERVAL / 10
        ]
        for frame in active:
            is_long = cpu > _LONG_CALL and _opcode(frame) in _CALLS
            busy = min(cpu, wall) // len(active)
            self._add(self._node(frame, not holders), 1, busy, busy * is_long, 0)

        total, until = _tree.WORK.unpack_from(self._work)
        if self._main not in frames:
            now = time.monotonic_ns()
            if active and now > until:
                _tree.WORK.pack_into(self._work, 0, total + min(wall, now - until), now)
            return
        # A thread that ran for most of the interval spent the rest in the queue for a processor.
        wait = 0 if holders or cpu > 0.8 * _INTERVAL else wall - cpu * bool(active)
        unspent = self._work_unspent + total - self._work_seen
        self._work_seen, self._work_unspent = total, min(max(0, unspent - wait), _WORK_KEPT)
        if wait > unspent:
            self._add(self._node(frames[self._main], True), not active, 0, 0, wait - unspent)

    def _node(self, innermost: FrameType, is_unlocked: bool) -> int:
        """Return the offset of a stack's node, or the root's if there is no room."""
        steps = [(0, 0)] * is_unlocked
        frame: FrameType | None = innermost
        try:
            while frame and len(steps) < _MAX_DEPTH:
                symbol = self._symbol(frame.f_code)
                recurs = steps and steps[-1][0] == symbol
                steps.append((symbol, 0 if recurs else frame.f_lineno or 0))
                frame = frame.f_back
            node = 0
            for step in reversed(steps):
                node = self._children.get((node, *step)) or self._new_child(node, *step)
        except MemoryError:
            return 0
        return node

    def _symbol(self, code: CodeType) -> int:
        key = file, name, line = code.co_filename, code.co_qualname, code.co_firstlineno
        if key not in self._symbols:
            text = f"{file}\0{name}"
            header = _tree.SYMBOL.pack(len(text), line)
            self._symbols[key] = self._append(header + text.encode(*_tree.ENCODING))
        return self._symbols[key]

    def _new_child(self, parent: int, symbol: int, line: int) -> int:
        fields = list(_tree.NODE.unpack_from(self._tree, parent))
        child = self._append(_tree.NODE.pack(symbol, line, 0, fields[2], 0, 0, 0, 0))
        self._children[parent, symbol, line] = fields[2] = child
        _tree.NODE.pack_into(self._tree, parent, *fields)
        return child

    def _append(self, record: bytes) -> int:
        start, end = self._used, self._used + len(record)
        if end > len(self._tree):
            raise MemoryError
        self._tree[start:end], self._used = record, end
        return start

    def _add(self, node: int, *counts: int) -> None:
        fields = _tree.NODE.unpack_from(self._tree, node)
        sums = map(sum, zip(fields[4:], counts, strict=True))
        _tree.NODE.pack_into(self._tree, node, *fields[:4], *sums)


def _clocks() -> tuple[int, int]:
    """The wall clock, and the processor time of all the other threads."""
    return time.perf_counter_ns(), time.process_time_ns() - time.thread_time_ns()


def _opcode(frame: FrameType) -> int:
    code, offset = frame.f_code.co_code, max(frame.f_lasti, 0)
    while code[offset] == opcode.opmap["CACHE"]:
        offset -= 2
    return code[offset]


def _was_made_to_yield(frame: FrameType, was_held: bool) -> bool:
    may_be_in_call = was_held and not frame.f_code.co_filename.endswith(_WAITING_FILES)
    return _opcode(frame) in _HANDOVERS or (may_be_in_call and _opcode(frame) in _CALLS)
