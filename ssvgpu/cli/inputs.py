"""Opening a command's input."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from typer import BadParameter

from ssvgpu.cli.output import check_output
from ssvgpu.progress import showing

if TYPE_CHECKING:
    from ssvgpu.io import Loaded

_LABEL_FILES = (".npy", ".txt")


@contextmanager
def opened(
    paths: list[str],
    key: str | None,
    columns: str | None,
    outputs: list[tuple[Path | None, tuple[str, ...]]],
    by: str | None = None,
) -> Iterator["Loaded"]:
    """The points and their labels, once the outputs are known to be safe. Errors name the input."""
    from ssvgpu import io

    label_file = Path(by) if by and by.lower().endswith(_LABEL_FILES) else None
    files = io.find_files(paths)
    if label_file:
        labels = io.read_labels(label_file)
        files = [file for file in files if not file.samefile(label_file)]
    for output, suffixes in outputs:
        check_output(output, suffixes, [*files, *filter(None, [label_file])], paths)
    named = [output.resolve() for output, _ in outputs if output]
    if len(set(named)) < len(named):
        raise ValueError(f"{max(named, key=named.count)}: It is named for two outputs.")
    with showing("auto"):
        loaded = io.read(files, key=key, columns=columns, label=None if label_file else by)
        if label_file and len(labels) != len(loaded.matrix):
            raise ValueError(
                f"{label_file}: It has {len(labels):,} labels for {len(loaded.matrix):,} rows."
            )
        try:
            yield loaded._replace(labels=labels) if label_file else loaded
        except io.FileError:
            raise
        except (ValueError, TypeError) as error:
            if re.match(r"\w+ must be one of", str(error)):
                raise BadParameter(str(error)) from None
            source = paths[0] if len(paths) == 1 else f"{paths[0]} and {len(paths) - 1} more"
            raise io.FileError(f"{source}: {error}") from error
