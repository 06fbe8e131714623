"""What turns a sampler of a manifold into a public generator."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ssvgpu.backends import Array, cuda_backend
from ssvgpu.parameters import Seed, check_choice, check_integer, check_random_state, check_real

Cloud: TypeAlias = NDArray[np.float64]
Sampler: TypeAlias = Callable[..., Cloud]

_OPTIONS = """

    Parameters
    ----------
    n : int
        The number of points.
    dimension : int
        The intrinsic dimension. It may be left out for a shape that has only one.
    ambient : int or None, default=None
        The number of columns, into which a shape is rotated at random. None keeps its own.
    noise : float, default=0
        The standard deviation of Gaussian noise, added to every column.
    device : {"cpu", "cuda"}, default="cpu"
        Whether to return a NumPy or a CuPy array. The values are the same.
    random_state : int, numpy.random.Generator or None, default=0
        The seed.

    Returns
    -------
    Dataset
        The float64 points ``X`` and their true ``dimension``.
    """


class Dataset(NamedTuple):
    """Points, and the dimension of the manifold that they were drawn from."""

    X: Array
    dimension: int


class Generator(Protocol):
    """The signature that the generators share."""

    __name__: str

    def __call__(
        self,
        n: int,
        dimension: int | None = None,
        *,
        ambient: int | None = None,
        noise: float = 0.0,
        device: str = "cpu",
        random_state: Seed = 0,
    ) -> Dataset:
        """Draw n points."""


def generator(sampler: Sampler, only: int | None = None, width: int | None = None) -> Generator:
    """Give ``sampler(rng, n, dimension)`` the shared options and their documentation.

    A shape of one dimension names it as ``only``. A sampler that can fill any number of columns
    names a default ``width``, and takes that number as a fourth argument.
    """

    def generate(
        n: int,
        dimension: int | None = None,
        *,
        ambient: int | None = None,
        noise: float = 0.0,
        device: str = "cpu",
        random_state: Seed = 0,
    ) -> Dataset:
        check_choice("device", device, ("cpu", "cuda"))
        check_real("noise", noise, 0, math.inf)
        rng = check_random_state(random_state)
        m = check_integer("dimension", only if dimension is None else dimension, only or 1, only)
        columns = (
            [check_integer("ambient", width if ambient is None else ambient, m)] if width else []
        )
        X = sampler(rng, check_integer("n", n, 1), m, *columns)
        if ambient is not None and not width:
            X = X @ _random_axes(rng, X.shape[1], check_integer("ambient", ambient, X.shape[1]))
        if noise:
            X += noise * rng.standard_normal(X.shape)
        return Dataset(cuda_backend().adopt(X) if device == "cuda" else X, m)

    generate.__name__ = generate.__qualname__ = sampler.__name__
    generate.__module__ = sampler.__module__
    generate.__doc__ = f"{sampler.__doc__}{_OPTIONS}"
    return generate


def of_dimension(only: int) -> Callable[[Sampler], Generator]:
    """`generator`, for a shape that has only one dimension."""
    return partial(generator, only=only)


def of_any_width(sampler: Sampler) -> Generator:
    """`generator`, for a sampler that fills the columns itself: 256 of them by default."""
    return generator(sampler, width=256)


def _random_axes(rng: np.random.Generator, count: int, ambient: int) -> Cloud:
    """Orthonormal rows, uniformly distributed."""
    axes, triangle = np.linalg.qr(rng.standard_normal((ambient, count)))
    return np.asarray((axes * np.sign(np.diagonal(triangle))).T)
