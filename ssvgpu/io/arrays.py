"""Files that hold whole arrays. Each reader lists them by name, and reads none until it must."""

import math
import pickle
import struct
import zipfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from ssvgpu.io.columns import choose_key
from ssvgpu.io.errors import Refusal, reading
from ssvgpu.io.lazy import Lazy, Spool
from ssvgpu.io.paths import kind_of
from ssvgpu.optional import require
from ssvgpu.points import as_matrix
from ssvgpu.points.arrays import bfloat16

_SAFETENSORS_TYPES = {"BOOL": np.dtype(bool)} | {
    f"{kind.upper()}{8 * size}": np.dtype(f"{kind}{size}")
    for kind in "fiu"
    for size in (1, 2, 4, 8)
    if (kind, size) != ("f", 1)
}
_NO_PICKLES = (
    "It holds Python objects, which ssvgpu never unpickles. Save plain numbers or text instead."
)


class Entry(NamedTuple):
    """An array in a file."""

    shape: tuple[int, ...]
    dtype: np.dtype
    open: Callable[[], Any]

    @property
    def is_matrix(self) -> bool:
        is_real = self.dtype.kind in "biuf" or self.dtype.name == "bfloat16"
        return len(self.shape) == 2 and is_real

    def __str__(self) -> str:
        return f"{self.dtype} of shape {self.shape}"


def read_array(
    file: Path, key: str | None, label: str | None, spool: Spool
) -> tuple[Any, list[Any]]:
    """A file's matrix, and the values of the array that is named as its labels."""
    entries = _READERS[str(kind_of(file))](file, spool)
    others = {name: entry for name, entry in entries.items() if name != label}
    candidates = [name for name, entry in others.items() if entry.is_matrix]
    size = max((math.prod(others[name].shape) for name in candidates), default=math.inf)
    # Beside a larger array of images, a matrix is likely to hold labels.
    candidates += [n for n, e in others.items() if len(e.shape) > 2 and math.prod(e.shape) > size]
    chosen = entries[choose_key(key, candidates, others)]
    if chosen.dtype.hasobject:
        raise Refusal(_NO_PICKLES)
    if not chosen.is_matrix or not chosen.shape[1]:
        raise Refusal(f"It holds {chosen}, and points must be real numbers with a point a row.")
    if label is None:
        return chosen.open(), []
    labels = entries[choose_key(label, [], entries)]
    if labels.shape not in [chosen.shape[:1], (chosen.shape[0], 1)]:
        raise Refusal(
            f"{label!r} is {labels}, and not a label for each of {chosen.shape[0]:,} rows."
        )
    return chosen.open(), labels.open()[:].reshape(-1).tolist()


def _npy_entry(stream: IO[bytes], size: int, body: Callable[..., Any]) -> Entry:
    """An array in NumPy's format. ``body`` opens its data, given their offset, shape and dtype."""
    is_first_version = np.lib.format.read_magic(stream) == (1, 0)
    read = (
        np.lib.format.read_array_header_1_0
        if is_first_version
        else np.lib.format.read_array_header_2_0
    )
    shape, is_fortran, dtype = read(stream)
    start, n_bytes = stream.tell(), math.prod(shape) * dtype.itemsize

    def open_array() -> Any:
        if dtype.hasobject:
            raise Refusal(_NO_PICKLES)
        if n_bytes > size - start:
            raise Refusal(
                f"It is truncated: its header claims {dtype} of shape {shape}, which takes "
                f"{n_bytes:,} bytes, and it holds {size - start:,}."
            )
        if n_bytes < size - start:
            raise Refusal("More follows its first array, as after several saves. Give each a file.")
        if not n_bytes:
            return np.empty(shape, dtype)
        data = body(start, shape[::-1] if is_fortran else shape, dtype)
        return data[:].T if is_fortran else data

    return Entry(shape, dtype, open_array)


class Mapped(Lazy):
    """Maps its file anew for each slice, since a map holds a file open, and shards can be many."""


def _mapped(file: Path, base: int, start: int, shape: tuple[int, ...], dtype: np.dtype) -> Mapped:
    return Mapped(shape, dtype, lambda a, b: np.memmap(file, dtype, "r", base + start, shape)[a:b])


def read_labels(file: Path) -> list[Any]:
    """The values in a ``.npy`` file."""
    return list(_npy(file, Spool())[""].open()[:].reshape(-1).tolist())


def _npy(file: Path, spool: Spool) -> dict[str, Entry]:
    with file.open("rb") as stream:
        return {"": _npy_entry(stream, file.stat().st_size, partial(_mapped, file, 0))}


def _npz(file: Path, spool: Spool) -> dict[str, Entry]:
    def unpacked(
        member: zipfile.ZipInfo, start: int, shape: tuple[int, ...], dtype: np.dtype
    ) -> Any:
        if member.compress_type == zipfile.ZIP_STORED:  # its data follow a header of their own
            with file.open("rb") as raw:
                raw.seek(member.header_offset + 26)
                base = member.header_offset + 30 + sum(struct.unpack("<HH", raw.read(4)))
            if (base + start) % dtype.alignment == 0:
                return _mapped(file, base, start, shape, dtype)
        with zipfile.ZipFile(file) as archive, archive.open(member) as stream:
            position = spool.write(iter(partial(stream.read, 2**22), b""))
            if stream.tell() < member.file_size:
                raise Refusal(f"It is truncated: {member.filename} is shorter than it claims.")
        return spool.array(position + start, shape, dtype)

    entries = {}
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if member.filename.endswith(".npy"):
                with archive.open(member) as stream:
                    entry = _npy_entry(stream, member.file_size, partial(unpacked, member))
                entries[member.filename.removesuffix(".npy")] = entry
    return entries


def _fvecs(file: Path, spool: Spool) -> dict[str, Entry]:
    """Each row is its length as an int32, and then as many float32."""
    width, size = int(np.fromfile(file, "<i4", 1)[0]), file.stat().st_size
    if width < 1 or size % (4 * width + 4):
        raise Refusal(f"It is truncated or ragged: {size:,} bytes are no whole rows of {width:,}.")
    shape = (size // (4 * width + 4), width)

    def read(start: int, stop: int) -> Any:
        with reading(file):
            words = np.fromfile(
                file, "<i4", (stop - start) * (width + 1), offset=start * (4 * width + 4)
            )
            rows = words.reshape(stop - start, width + 1)
            if len(odd := np.flatnonzero(rows[:, 0] != width)):
                raise Refusal(f"It is ragged: row {start + odd[0]} does not have {width:,} values.")
        return np.ascontiguousarray(rows[:, 1:]).view("<f4")

    return {"": _lazy_entry(Lazy(shape, np.dtype("<f4"), read))}


def _lazy_entry(array: Any) -> Entry:
    return Entry(tuple(array.shape), array.dtype, lambda: array)


def _safetensors(file: Path, spool: Spool) -> dict[str, Entry]:
    library = require("safetensors", f"Reading {file}", "pip install safetensors")

    def dtype_of(code: str) -> np.dtype:
        return bfloat16() if code == "BF16" else _SAFETENSORS_TYPES.get(code, np.dtype("V1"))

    def read(name: str, start: int, stop: int) -> Any:
        with reading(file), library.safe_open(file, "numpy") as opened:
            return opened.get_slice(name)[start:stop]

    with library.safe_open(file, "numpy") as opened:
        tensors = {name: opened.get_slice(name) for name in opened.keys()}  # noqa: SIM118
        return {
            name: _lazy_entry(
                Lazy(tuple(t.get_shape()), dtype_of(t.get_dtype()), partial(read, name))
            )
            for name, t in tensors.items()
        }


def _hdf5(file: Path, spool: Spool) -> dict[str, Entry]:
    h5py, entries = require("h5py", f"Reading {file}", "pip install h5py"), dict[str, Entry]()

    def read(name: str, start: int, stop: int) -> Any:
        with reading(file), h5py.File(file, "r") as opened:
            is_text = h5py.check_string_dtype(opened[name].dtype)
            return (opened[name].asstr() if is_text else opened[name])[start:stop]

    def open_array(name: str) -> Lazy:
        with h5py.File(file, "r") as opened:
            data = opened[name]
            if data.chunks:
                counts = (-(-n // size) for n, size in zip(data.shape, data.chunks, strict=True))
                is_whole = data.id.get_num_chunks() >= math.prod(counts)
            elif data.is_virtual:
                sources = (file.parent / source.file_name for source in data.virtual_sources())
                is_whole = all(source.exists() for source in sources)
            else:
                is_whole = data.id.get_storage_size() >= data.nbytes
            if not is_whole:
                raise Refusal(f"{name!r} claims shape {data.shape}, but was not written in full.")
            return Lazy(data.shape, data.dtype, partial(read, name))

    def add(name: str, link: Any) -> None:
        if isinstance(item := opened.get(name), h5py.Dataset):
            entries[name] = Entry(item.shape or (), item.dtype, partial(open_array, name))

    with h5py.File(file, "r") as opened:
        opened.visititems_links(add)
    return entries


def _torch(file: Path, spool: Spool) -> dict[str, Entry]:
    torch = require("torch", f"Reading {file}", "pip install torch")
    try:
        content = torch.load(file, "cpu", weights_only=True, mmap=zipfile.is_zipfile(file))
    except pickle.UnpicklingError as error:
        if "GLOBAL" not in str(error):
            raise
        raise Refusal(_NO_PICKLES) from None

    def arrays(item: Any, name: str) -> Iterator[tuple[str, Any]]:
        if isinstance(item, list | tuple) and item:
            if all(isinstance(x, str | int) for x in item):
                item = np.array(item)
            elif (
                all(map(torch.is_tensor, item))
                and len({x.shape for x in item}) == 1
                and item[0].shape[:-1] in [(), (1,)]
            ):
                item = torch.vstack(item)
            else:
                item = dict(enumerate(item))
        if isinstance(item, Mapping):
            for key, value in item.items():
                yield from arrays(value, f"{name}/{key}".lstrip("/"))
        elif isinstance(item, np.ndarray):
            yield name, item
        elif isinstance(item, torch.Tensor) and item.layout == torch.strided:
            is_real_matrix = item.ndim == 2 and item.shape[1] and not item.is_complex()
            wide = item.float() if item.dtype == torch.bfloat16 and not is_real_matrix else item
            yield name, as_matrix(item) if is_real_matrix else wide.detach().numpy()

    return {name: _lazy_entry(array) for name, array in arrays(content, "")}


_READERS: dict[str, Callable[[Path, Spool], dict[str, Entry]]] = {
    "npy": _npy,
    "npz": _npz,
    "fvecs": _fvecs,
    "safetensors": _safetensors,
    "hdf5": _hdf5,
    "torch": _torch,
}
