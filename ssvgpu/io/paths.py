"""From files, folders and globs to a list of shards."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from ssvgpu.io.errors import FileError

Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

_KINDS = {
    ".npy": "npy",
    ".npz": "npz",
    ".safetensors": "safetensors",
    ".fvecs": "fvecs",
    **dict.fromkeys([".pt", ".pth"], "torch"),
    **dict.fromkeys([".h5", ".hdf5"], "hdf5"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".csv", ".tsv", ".txt"], "text"),
}


def kind_of(file: Path) -> str | None:
    """The format that a file's extension names."""
    return _KINDS.get(file.suffix.lower())


def find_files(paths: Paths) -> list[Path]:
    """The files in order. There is at least one, none is empty, and all have one format."""
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = [file for path in given for file in _expand(Path(path).expanduser())]
    if not files:
        raise FileError("No file was named.")
    for file in files:
        if kind_of(file) is None:
            raise FileError(f"{file}: ssvgpu reads only files that end in {', '.join(_KINDS)}.")
        if kind_of(file) != kind_of(files[0]):
            raise FileError(
                f"{file}: Its format is not that of {files[0]}. Name the shards by a glob, such as "
                f"'{files[0].with_name('*' + files[0].suffix)}'."
            )
        if not file.exists() or not file.stat().st_size:
            raise FileError(f"{file}: The file is empty, or a link to nothing.")
    return files


def _expand(path: Path) -> list[Path]:
    if path.is_dir():
        # Hidden files, notes, and the side files of Spark and Hugging Face are not shards.
        names = glob.glob("**", root_dir=path, recursive=True)
        found = [
            file
            for name in names
            # A compressed shard is kept, to be refused: it must not go missing unnoticed.
            if (kind_of(file := path / name) or kind_of(file.with_suffix("")))
            and file.suffix.lower() not in (".txt", ".json", ".md5", ".sha256", ".crc", ".lock")
            and not file.is_dir()
            and not any(part.startswith("_") for part in Path(name).parts)
        ]
        if not found:
            raise FileError(f"{path}: The folder holds no file that ssvgpu reads.")
        return sorted(found, key=_natural)
    if path.exists():
        return [path]
    if not (matches := glob.glob(str(path), recursive=True)):
        raise FileError(f"{path}: There is no such file or folder.")
    files = (file for match in sorted(map(Path, matches), key=_natural) for file in _expand(match))
    return list(dict.fromkeys(files))


def _natural(path: Path) -> list[int | str]:
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]
