"""Failures that name their file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from errno import EACCES, EIO, EMFILE, ENOENT, ENOMEM
from pathlib import Path

from ssvgpu.optional import UnavailableError


class FileError(ValueError):
    """A file cannot be used. The message starts with its name."""


class Refusal(ValueError):
    """The reason why a file cannot be used, from code that does not know its name."""


class NoRows(Refusal):
    """A table has a header at most."""

    def __init__(self) -> None:
        super().__init__("It has no rows.")


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong. Each format's library has errors of its own."""
    try:
        yield
    except (FileError, UnavailableError, MemoryError):
        raise
    except Refusal as error:
        raise FileError(f"{file}: {error}") from None
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (EACCES, EIO, EMFILE, ENOENT, ENOMEM):
            raise FileError(f"{file}: {os.strerror(error.errno)}.") from None
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise FileError(
            f"{file}: It is truncated, damaged, or not a {file.suffix} file that ssvgpu reads "
            f"({reason})."
        ) from error
