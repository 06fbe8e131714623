"""Importing the libraries that the base install lacks."""

from importlib import import_module
from types import ModuleType

GPU_INSTALL = 'pip install ".[cuda13]" in the ssvgpu checkout (".[cuda12]" for a CUDA 12 driver)'

# Packages that write the same files, so that installing one damages the other.
_RIVALS = {
    "cupy": ("cupy", "cupy-cuda11x", "cupy-cuda12x", "cupy-cuda13x"),
    "cuml": ("cuml-cu12", "cuml-cu13"),
    "faiss": ("faiss-cpu", "faiss-gpu", "faiss-gpu-cu12", "faiss-gpu-cuvs"),
}


class UnavailableError(RuntimeError):
    """A back end or search engine that was asked for cannot run here."""


def require(module: str, purpose: str, install: str = GPU_INSTALL) -> ModuleType:
    """Import a module, or say what needs it and how to get it."""
    try:
        return import_module(module)
    except Exception as error:  # GPU libraries raise their own errors where a driver is missing
        refuse_rivals(module.partition(".")[0], install)
        raise UnavailableError(
            f"{purpose} needs {module}, which could not be imported ({error}). "
            f"To install it: {install}."
        ) from error


def refuse_rivals(module: str, install: str = GPU_INSTALL) -> None:
    """Raise `UnavailableError` if several installed packages provide a module."""
    from importlib.metadata import distributions  # slow to import, for a quick --help

    found = [name for name in _RIVALS.get(module, ()) if list(distributions(name=name))]
    if len(found) > 1:
        raise UnavailableError(
            f"{' and '.join(found)} are installed over each other. Run pip uninstall "
            f"{' '.join(found)}, then {install}."
        )
