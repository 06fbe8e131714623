"""Spectra from distances, in array code for either back end."""

from types import ModuleType

from ssvgpu.backends.base import Array


def centred_gram(squared: Array) -> Array:
    """The Gram matrices, about their centroids, of sets with these squared distances."""
    means = squared.mean(axis=1, keepdims=True)
    gram = squared - means
    gram -= (means - means.mean(axis=2, keepdims=True)).transpose(0, 2, 1)
    gram *= -0.5
    return gram


def centred_spectra(xp: ModuleType, squared: Array) -> Array:
    """The n - 1 leading eigenvalues of each `centred_gram`, largest first."""
    return xp.linalg.eigvalsh(centred_gram(squared))[:, :0:-1]
