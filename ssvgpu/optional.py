"""Importing the libraries that the base install lacks."""

from importlib import import_module
from types import ModuleType

GPU_INSTALL = 'pip install ".[cuda13]" in the ssvgpu checkout (".[cuda12]" for a CUDA 12 driver)'


class UnavailableError(RuntimeError):
    """A back end or search engine that was asked for cannot run here."""


def require(module: str, purpose: str, install: str = GPU_INSTALL) -> ModuleType:
    """Import a module, or say what needs it and how to get it."""
    try:
        return import_module(module)
    except Exception as error:  # GPU libraries raise their own errors where a driver is missing
        raise UnavailableError(
            f"{purpose} needs {module}, which could not be imported ({error}). "
            f"To install it: {install}."
        ) from error
