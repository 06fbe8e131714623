"""Numba, for the few loops that array code cannot run at the speed of memory."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba

from ssvgpu.backends.base import Array


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    jit = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
    try:
        return jit(cache=True)
    except RuntimeError:  # no folder can be written to
        return jit()


compiled = partial(_compile, fastmath=False)
"""Compiles a function on its first call, with IEEE arithmetic, and keeps it on disk."""

compiled_sum = partial(_compile, fastmath={"reassoc", "contract"})
"""The same, but sums may be taken in any order, as vector instructions need."""


def read_only(array: Array) -> Array:
    """A view that cannot be written to, so that memory maps and arrays share compiled code."""
    view = array.view()
    view.flags.writeable = False
    return view
