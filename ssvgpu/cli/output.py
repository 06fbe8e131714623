"""What a command prints and writes, and how it fails."""

import json
import logging
import os
import secrets
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import IO, Any

import typer

from ssvgpu.optional import UnavailableError
from ssvgpu.result import Estimate
from ssvgpu.text import as_table, printable

FIGURES = (".pdf", ".svg", ".png", ".jpg", ".eps")
VALUES = (".npy", ".csv", ".txt")


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"Note: {printable(record.getMessage())}", file=sys.stderr)


def reporting(command: Callable[..., None]) -> Callable[..., None]:
    """Send a command's notes to standard error, and turn its failure into one line there."""

    @wraps(command)
    def run(**options: Any) -> None:
        logger, notes = logging.getLogger("ssvgpu"), _Notes()
        logger.addHandler(notes)
        try:
            command(**options)
        except BrokenPipeError:  # Typer ends quietly
            raise
        except (ValueError, TypeError, OSError, MemoryError, UnavailableError) as error:
            print(f"Error: {printable(str(error) or 'Memory ran out.')}", file=sys.stderr)
            raise typer.Exit(1) from None
        finally:
            logger.removeHandler(notes)

    return run


def show(result: Any, as_json: bool) -> None:
    """Print a result."""
    if as_json:
        show_json(result.to_dict())
    elif isinstance(result, Estimate):
        print(as_table(result.summary()), result.advice, sep="\n\n")
    else:
        print(result)


def show_json(value: Any) -> None:
    """Print plain values."""
    print(json.dumps(value, indent=2, allow_nan=False))


def check_output(
    output: Path | None, suffixes: tuple[str, ...], inputs: list[Path], paths: list[str]
) -> None:
    """Refuse, before any work, a file that cannot or must not be written.

    ``inputs`` are the files that will be read, and ``paths`` are as the user named them.
    """
    if output is None:
        return
    if output.exists() and any(map(output.samefile, inputs)):
        problem = "It is an input, and would be lost"
    elif output.suffix.lower() not in suffixes:
        problem = f"Its name must end in {', '.join(suffixes)}"
    elif output.exists() and not output.is_file():
        problem = "It is not a file"
    elif not os.access(output.resolve().parent, os.W_OK):
        problem = "Its folder does not exist, or cannot be written to"
    elif output.suffix.lower() in (".npy", ".csv") and any(
        output.resolve().is_relative_to(Path(path).resolve()) for path in paths
    ):
        raise ValueError(f"{output}: It would be taken for a shard. Name another folder.")
    else:
        return
    raise ValueError(f"{output}: {problem}. Name another output.")


@contextmanager
def _whole(output: Path) -> Iterator[IO[bytes]]:
    """A file that takes the output's place only once it is complete."""
    target = output.resolve()
    draft = target.with_name(f".ssvgpu-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(f"{output}: It could not be written ({error.strerror or error}).") from error
    finally:
        draft.unlink(missing_ok=True)
    print(f"Wrote {printable(output)}", file=sys.stderr)


def save_figure(
    output: Path | None, draw: Callable[[Any], Any], n_lines: int = 0, is_3d: bool = False
) -> None:
    """Draw on new axes and save them, if there is an output."""
    if output is None:
        return
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from ssvgpu.plot.axes import new_axes

    figure = draw(new_axes(Figure, n_lines, is_3d)).figure
    with _whole(output) as stream, rc_context({"pdf.fonttype": 42}):  # as journals ask
        figure.savefig(stream, format=output.suffix[1:].lower(), dpi=300)


def save_values(output: Path | None, values: Any, names: list[str], digits: int = 6) -> None:
    """Write the named numbers for each row, by default to standard output."""
    import numpy as np

    if output is None:
        return np.savetxt(sys.stdout, values, f"%.{digits}g", "\t")
    with _whole(output) as stream:
        if (suffix := output.suffix.lower()) == ".npy":
            return np.save(stream, values)
        separator, header = (",", ",".join(names)) if suffix == ".csv" else ("\t", "")
        return np.savetxt(stream, values, f"%.{digits}g", separator, header=header, comments="")
