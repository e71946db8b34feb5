"""A pool that runs one function in threads, or in forked processes.

The standard library's process pools share one result pipe among their workers, so one that is
killed while it writes blocks the parent for good, and they do not say how it died. Here each
process has a socket of its own, and a thread in the parent that waits on it.

A message is a pickle followed by the memory of its arrays, which goes straight from the sender's
arrays into those of the receiver. It starts with the number of parts, and the size of each.
"""

import io
import multiprocessing
import os
import pickle
import signal
import socket
import sys
import threading
import time
import traceback
import warnings
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import wait
from queue import SimpleQueue
from typing import Any

import numpy as np
from numpy.typing import NDArray as NumPyArray

from mxfront import autograd
from mxfront._core.threads import confine_opencv, confine_process, confine_thread
from mxfront.ndarray import NDArray
from mxfront.ndarray._array import from_values

Job = Callable[[Any], Any]
_Tasks = SimpleQueue[tuple[Future[Any], Any] | None]

_PULSE = 0.2  # Seconds between checks that the process at the other end is alive.


class Pool:
    """Runs `job` on `size` workers, which end when the pool is collected.

    Processes inherit `job` through the fork: only its argument and result are pickled.
    """

    def __init__(self, job: Job, size: int, *, threads: bool) -> None:
        self.stuck = False  # Set by a caller that has given up waiting.
        self._tasks: _Tasks = SimpleQueue()
        self._processes: list[_Process] = []
        self._owner = os.getpid()
        weakref.finalize(self, _stop, self._owner, self._tasks, self._processes)
        if threads:
            weakref.finalize(self, confine_opencv())
        else:
            self._processes.extend(_Process(job) for _ in range(size))
        runners: list[Job] = [job] * size if threads else [*self._processes]
        for run in runners:
            # Daemons, unlike an executor's threads, let Python exit while a job hangs.
            threading.Thread(target=_take_tasks, args=(self._tasks, run), daemon=True).start()

    @property
    def healthy(self) -> bool:
        """Whether every worker can take work from this process."""
        if self.stuck or self._owner != os.getpid():
            return False
        return all(process.alive for process in self._processes)

    def submit(self, argument: object) -> Future[Any]:
        """Queue `job(argument)` for the next idle worker."""
        future: Future[Any] = Future()
        self._tasks.put((future, argument))
        return future


def _take_tasks(tasks: _Tasks, run: Job) -> None:
    confine_thread()
    while task := tasks.get():
        _settle(*task, run)
        del task  # An idle thread must not hold on to a batch.
    tasks.put(None)  # Pass the word on to the next thread.


def _settle(future: Future[Any], argument: object, run: Job) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(run(argument))
        except BaseException as error:  # noqa: BLE001 - Whoever waits for the future raises it.
            future.set_exception(error)
            del future  # The traceback holds this frame: a cycle would keep the workers alive.


def _stop(owner: int, tasks: _Tasks, processes: list["_Process"]) -> None:
    if owner == os.getpid():  # A forked child collects its copies of the parent's pools too.
        tasks.put(None)
        for process in processes:
            process.stop()


class _Process:
    """The parent's handle on a forked worker: calling it runs the job over there."""

    def __init__(self, job: Job) -> None:
        self._channel, theirs = socket.socketpair()
        for end in (self._channel, theirs):
            end.setblocking(True)  # Whatever `socket.setdefaulttimeout` says.
        self._process = multiprocessing.get_context("fork").Process(
            target=_serve, args=(job, theirs, os.getpid()), daemon=True
        )
        with theirs, warnings.catch_warnings():
            # Python 3.12 warns of any thread at a fork, even BLAS's and ours, which are safe.
            warnings.filterwarnings("ignore", ".*multi-threaded", DeprecationWarning)
            self._process.start()
        self._talking = threading.RLock()

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    def __call__(self, argument: object) -> Any:
        request = _pack(argument)
        with self._talking:
            try:
                _send(self._channel, request)
                # The socket outlives a worker whose own children inherited it.
                while not wait([self._channel], _PULSE):
                    if not self.alive:
                        raise EOFError
                reply = _receive(self._channel)
            except (EOFError, OSError):
                message = f"DataLoader worker {self._process.pid} {self._fate()}"
                raise RuntimeError(message) from None
        result, error = _unpack(reply)
        if error is not None:
            try:
                raise error
            finally:
                del error  # As in `_settle`.
        return result

    def _fate(self) -> str:
        self._process.join(_PULSE * 5)
        status = self._process.exitcode
        if status is None:
            return "closed its connection"
        if status >= 0:
            return f"exited with status {status}"
        if -status == signal.SIGKILL:
            return "was killed by SIGKILL, which the system sends when memory runs out"
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)  # Wakes the thread that may be reading.
        with self._talking, suppress(ValueError):  # Raised if someone else reaped the process.
            self._channel.close()
            self._process.close()


def _serve(job: Job, channel: socket.socket, parent: int) -> None:
    """Answer the parent's requests: the whole life of a worker process."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # The parent's handler is not meant for us.
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    # The lock of the inherited generator may be held by a thread that stayed in the parent.
    np.random.mtrand.set_bit_generator(np.random.MT19937())
    confine_process()
    with autograd.pause(), suppress(EOFError, ConnectionError):
        while True:
            reply = _answer(job, _receive(channel))
            if sys.stdout:
                sys.stdout.flush()  # Workers end by a signal, which would lose what they printed.
            _send(channel, reply)


def _answer(job: Job, request: list[Any]) -> list[memoryview]:
    try:
        return _pack((job(_unpack(request)), None))
    except Exception as error:  # noqa: BLE001 - The parent raises it.
        return _pack((None, _portable(error)))


def _portable(error: Exception) -> Exception:
    """Return `error` in a form that survives pickling, with its traceback as a note."""
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:  # noqa: BLE001 - A user's class can fail here in any way.
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    trace = "".join(traceback.format_exception(error)).rstrip()
    copy.add_note(f"\nIn DataLoader worker {os.getpid()}:\n{trace}")
    return copy


def _follow(parent: int) -> None:
    """End this process when its parent has ended, even in the middle of a job."""
    while os.getppid() == parent:
        time.sleep(_PULSE)
    os._exit(1)


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is NDArray:  # Its own pickle would copy the values, and lose the context.
            return from_values, (obj._view, obj.context)
        return NotImplemented


def _pack(value: object) -> list[memoryview]:
    """Return the message for `value`. Nothing is sent yet, so a failure spoils no stream."""
    stream = io.BytesIO()
    buffers: list[pickle.PickleBuffer] = []
    _Pickler(stream, protocol=5, buffer_callback=buffers.append).dump(value)
    parts = [memoryview(stream.getvalue()), *(buffer.raw() for buffer in buffers)]
    return [np.array([len(parts), *map(len, parts)], np.int64).data, *parts]


def _send(channel: socket.socket, message: list[memoryview]) -> None:
    """Send what `_pack` made."""
    for part in message:
        channel.sendall(part)


def _receive(channel: socket.socket) -> list[Any]:
    """Return the parts of the next message, or raise EOFError if the sender has gone."""
    (count,) = _read(channel, 8).view(np.int64)
    return [_read(channel, size) for size in _read(channel, 8 * count).view(np.int64)]


def _unpack(parts: list[Any]) -> Any:
    """Return the value in what `_receive` gave."""
    return pickle.loads(parts[0], buffers=parts[1:])


def _read(channel: socket.socket, size: int) -> NumPyArray[np.uint8]:
    memory = np.empty(size, np.uint8)
    rest = memory.data
    while rest:
        # Waiting for all of it takes the GIL from the training loop once, not once per packet.
        count = channel.recv_into(rest, 0, socket.MSG_WAITALL)
        if not count:
            raise EOFError
        rest = rest[count:]
    return memory
