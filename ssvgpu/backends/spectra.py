"""Spectra from distances, in array code for either back end."""

from types import ModuleType

from ssvgpu.backends.base import Array


def centred_gram(squared: Array) -> Array:
    """The Gram matrices, about their centroids, of sets with these squared distances."""
    squared = squared - squared.mean(axis=1, keepdims=True)
    return (squared.mean(axis=2, keepdims=True) - squared) / 2


def centred_spectra(xp: ModuleType, squared: Array) -> Array:
    """The n - 1 leading eigenvalues of each `centred_gram`, largest first."""
    return xp.linalg.eigvalsh(centred_gram(squared))[:, :0:-1]
