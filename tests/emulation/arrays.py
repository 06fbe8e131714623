"""A device array that lives on the host, and keeps the two apart as strictly as CuPy's does."""

import ctypes
import operator
import weakref
from types import SimpleNamespace

import numpy as np

state = SimpleNamespace(
    device=0, used_bytes=0, peak_bytes=0, limit=0, largest_download=0, waits=0, launches=0
)


class OutOfMemoryError(MemoryError):
    pass


def wrap(value):
    """Put NumPy's results on the device. As in CuPy, reductions give arrays, never scalars."""
    if isinstance(value, tuple | list):
        return (list if isinstance(value, list) else tuple)(map(wrap, value))
    return ndarray(np.asarray(value)) if isinstance(value, np.ndarray | np.generic) else value


def unwrap(value):
    if isinstance(value, tuple | list):
        return type(value)(map(unwrap, value))
    if isinstance(value, np.ndarray):
        raise TypeError("A host array was mixed into work on the device.")
    if isinstance(value, ndarray):
        assert value.device.id == state.device, "an array was used on another device"
        return value._host
    return value


def array_at(address, dtype, *shape):
    """The memory that a library is handed by its address."""
    n_bytes = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_char * n_bytes).from_address(address), dtype).reshape(shape)


# The launches and waits of the calls for which the real CuPy takes more than one and none.
_COSTS = {
    "argpartition": (15, 2),
    "argsort": (2, 0),
    "bincount": (4, 2),
    "cumsum": (2, 0),
    "flatnonzero": (3, 1),
    "mean": (2, 0),
    "median": (4, 0),
    "quantile": (8, 1),
    "sort": (2, 0),
    "unique": (9, 1),
}


def _count(name, args, result):
    """Add what CuPy would spend on a call. A view costs nothing, and a mask takes a wait."""
    launches, waits = _COSTS.get(name, (1, 0))
    if name in ("concatenate", "stack"):
        launches = len(args[0]) if len(args[0]) <= 8 else 4  # one kernel, and three uploads
    elif name in ("__getitem__", "__setitem__"):
        keys = args[1] if isinstance(args[1], tuple) else args[1:2]
        waits = sum(getattr(key, "dtype", None) == np.dtype(bool) for key in keys)
        launches = any(isinstance(key, np.ndarray) for key in keys) or name == "__setitem__"
    elif name in ("__int__", "__float__", "__bool__"):
        launches = 0
    elif isinstance(result, np.ndarray) and isinstance(args[0], np.ndarray):
        launches *= name.startswith("__i") or not np.may_share_memory(result, args[0])
    state.launches += launches
    state.waits += waits


def on_device(function):
    def call(*args, **kwargs):
        args = unwrap(args)
        with np.errstate(all="ignore"):
            result = function(*args, **{k: unwrap(v) for k, v in kwargs.items()})
        _count(function.__name__, args, result)
        return wrap(result)

    return call


def waiting(function):
    """A call whose result the host must wait for."""

    def call(*args, **kwargs):
        state.waits += 1
        return function(*args, **kwargs)

    return call


def _release(n_bytes):
    state.used_bytes -= n_bytes


class ndarray:
    __array_ufunc__ = None

    def __init__(self, host):
        if host.base is None:
            if state.limit and state.used_bytes + host.nbytes > state.limit:
                raise OutOfMemoryError(f"Out of memory allocating {host.nbytes:,} bytes")
            state.used_bytes += host.nbytes
            state.peak_bytes = max(state.peak_bytes, state.used_bytes)
            weakref.finalize(host, _release, host.nbytes)
        self._host = host
        self.device = SimpleNamespace(id=state.device)
        self.data = SimpleNamespace(ptr=host.ctypes.data)

    def __reduce__(self):
        return wrap, (self._host,)

    def get(self):
        state.waits += 1
        state.largest_download = max(state.largest_download, self._host.size)
        return self._host.copy()

    def set(self, host, stream=None):
        assert (host.shape, host.dtype, host.flags.c_contiguous) == (self.shape, self.dtype, True)
        self._host[...] = host

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __dlpack__(self, **options):
        return self._host.__dlpack__(**options)

    def __dlpack_device__(self):
        return 2, self.device.id

    def __len__(self):
        return len(self._host)

    def __iter__(self):
        return (self[i] for i in range(len(self)))


PROPERTIES = ["T", "dtype", "flags", "itemsize", "nbytes", "ndim", "shape", "size", "strides"]
METHODS = (
    "all any argmax argmin astype clip copy cumsum max mean min reshape std sum take trace "
    "transpose view"
)
BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift"
OTHER = "abs neg invert lt le gt ge eq ne getitem setitem"

for _name in PROPERTIES:
    _get = operator.attrgetter(f"_host.{_name}")
    setattr(ndarray, _name, property(lambda self, get=_get: wrap(get(self))))
for _name in [
    *METHODS.split(),
    *(f"__{side}{name}__" for name in BINARY.split() for side in ("", "r", "i")),
    *(f"__{name}__" for name in OTHER.split()),
]:
    setattr(ndarray, _name, on_device(getattr(np.ndarray, _name)))
for _name in ("__int__", "__float__", "__bool__"):
    setattr(ndarray, _name, waiting(on_device(getattr(np.ndarray, _name))))
