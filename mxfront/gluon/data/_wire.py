"""Python objects over a socket, between a loader and its own workers.

A message is a pickle followed by the memory of its arrays, which goes straight from the sender's
arrays into those of the receiver. It starts with the number of parts, and the size of each.
"""

import io
import pickle
import socket
from typing import Any

import numpy as np
from numpy.typing import NDArray as NumPyArray

from mxfront.ndarray import NDArray
from mxfront.ndarray._array import from_values


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is NDArray:  # Its own pickle would copy the values, and lose the context.
            return from_values, (obj._view, obj.context)
        return NotImplemented


def pack(value: object) -> list[memoryview]:
    """Return the message for `value`. Nothing is sent yet, so a failure spoils no stream."""
    stream = io.BytesIO()
    buffers: list[pickle.PickleBuffer] = []
    _Pickler(stream, protocol=5, buffer_callback=buffers.append).dump(value)
    parts = [memoryview(stream.getvalue()), *(buffer.raw() for buffer in buffers)]
    return [np.array([len(parts), *map(len, parts)], np.int64).data, *parts]


def send(channel: socket.socket, message: list[memoryview]) -> None:
    """Send what `pack` made."""
    for part in message:
        channel.sendall(part)


def receive(channel: socket.socket) -> list[Any]:
    """Return the parts of the next message, or raise EOFError if the sender has gone."""
    (count,) = _read(channel, 8).view(np.int64)
    return [_read(channel, size) for size in _read(channel, 8 * count).view(np.int64)]


def unpack(parts: list[Any]) -> Any:
    """Return the value in what `receive` gave."""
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
