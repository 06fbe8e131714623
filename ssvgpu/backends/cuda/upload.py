"""Sending host arrays to the device through pinned memory."""

from itertools import cycle
from threading import Lock

import cupy
import numpy as np

from ssvgpu.backends.base import Array, batches
from ssvgpu.backends.numpy import threads

_BUFFER_BYTES = 2**25
_PIECE_BYTES = 2**21  # that one thread copies


class _Buffer:
    """Pinned memory, and the event after which it may be filled again."""

    def __init__(self) -> None:
        self._memory = np.empty(0, np.uint8)
        self._sent = cupy.cuda.Event(disable_timing=True)

    def send(self, host: Array, out: Array) -> None:
        self._sent.synchronize()
        if len(self._memory) < out.nbytes:
            pinned = cupy.cuda.alloc_pinned_memory(out.nbytes)
            self._memory = np.frombuffer(pinned, np.uint8, out.nbytes)
        staged = self._memory[: out.nbytes].view(out.dtype).reshape(out.shape)
        threads.fill(staged, host.__getitem__, _PIECE_BYTES // staged[:1].nbytes)
        stream = cupy.cuda.get_current_stream()
        out.set(staged, stream)
        self._sent.record(stream)

    def __del__(self) -> None:
        self._sent.synchronize()  # CuPy's pool would hand the memory out again at once


class Uploader:
    """Fills one buffer while the other is in flight, so the host never waits for a whole block.

    `cupy.asarray` would stage the whole array in pinned memory, and keep that for good.
    """

    def __init__(self) -> None:
        self._buffers, self._lock = cycle([_Buffer(), _Buffer()]), Lock()

    def __call__(self, host: Array) -> Array:
        """A C-contiguous copy on the current device, in native byte order."""
        out = cupy.empty(host.shape, host.dtype.newbyteorder("="))
        with self._lock:
            for piece in batches(host.size and len(host), _BUFFER_BYTES // max(host[:1].nbytes, 1)):
                next(self._buffers).send(host[piece], out[piece])
        return out
