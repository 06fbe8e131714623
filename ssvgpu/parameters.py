"""Checks on the values of parameters."""

import sys
from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Seed: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse anything but one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_flag(name: str, value: object) -> bool:
    """True or False, as a plain bool."""
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_integer(
    name: str, value: object, low: int, high: int | None = None, *, alternatives: str = ""
) -> int:
    """An integer from ``low`` to ``high``, as a plain int."""
    span = f"of at least {low}" if high is None else f"from {low} to {high}"
    message = f"{name} must be {alternatives}an integer {span}; got {value!r}."
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise (ValueError if alternatives and isinstance(value, str) else TypeError)(message)
    if int(value) < low or (high is not None and int(value) > high):
        raise ValueError(message)
    return int(value)


def check_max_dimension(value: object) -> int:
    """The largest answer that is allowed, where None sets no limit."""
    limit = sys.maxsize if value is None else value
    return check_integer("max_dimension", limit, 1, alternatives="None or ")


def check_rising_pair(name: str, value: object, low: int, high: int) -> tuple[int, int]:
    """Two integers from ``low`` to ``high``, the second larger than the first."""
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise TypeError(f"{name} must be a pair of integers; got {value!r}.")
    first = check_integer(f"{name}[0]", value[0], low, high - 1)
    return first, check_integer(f"{name}[1]", value[1], first + 1, high)


def check_real(name: str, value: object, low: float, high: float) -> float:
    """A number that is at least ``low`` and below ``high``, as a plain float."""
    message = f"{name} must be a number of at least {low} and below {high}; got {value!r}."
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(message)
    if not low <= float(value) < high:
        raise ValueError(message)
    return float(value)


def check_positive(name: str, value: object) -> float:
    """A finite number above zero, as a plain float."""
    message = f"{name} must be a finite number above 0; got {value!r}."
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(message)
    if not 0 < float(value) <= sys.float_info.max:
        raise ValueError(message)
    return float(value)


def check_random_state(value: Seed) -> np.random.Generator:
    """The generator that a ``random_state`` stands for."""
    if not isinstance(value, np.random.Generator | np.random.RandomState | None):
        check_integer("random_state", value, 0, alternatives="None, a NumPy generator or ")
    return np.random.default_rng(value)


def fixed_sample(count: int, most: int) -> NDArray[np.int64]:
    """Up to so many of ``range(count)`` in a random order that is the same on every call."""
    return np.random.default_rng(0).permutation(count)[:most]


def draw_seed(random_state: Seed) -> int:
    """One number from which a call derives all of its random streams."""
    return int(check_random_state(random_state).integers(2**63))
