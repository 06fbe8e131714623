"""One cloud, saved in every format and as people save it."""

import json
import struct

import ml_dtypes
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from ssvgpu import datasets

pd = pytest.importorskip("pandas")

X = datasets.ball(600, 4, ambient=7).X.astype(np.float32)
NAMES = [f"e{i}" for i in range(7)]
LABELS = np.arange(600) % 2
FRAME = pd.DataFrame(X, columns=NAMES)
CSV = FRAME.to_csv(index=False, lineterminator="\n")
LINES = CSV.splitlines(keepends=True)
WORDS = [f"a photo; of item {i}, maybe" for i in range(600)]


def npy(path, array):
    with path.open("wb") as stream:  # by name, NumPy would add its own extension
        np.save(stream, array)


def text(content, encoding="utf-8"):
    return lambda path: path.write_bytes(content.encode(encoding))


def lists(path, kind=None, rows=X, **others):
    kind = kind or pa.list_(pa.float32())
    table = pa.table({**others, "embedding": pa.array(list(rows), kind)})
    parquet.write_table(table, path, row_group_size=250)


def hdf5(path, options=None, **arrays):
    with pytest.importorskip("h5py").File(path, "w") as file:
        for name, array in arrays.items():
            file.create_dataset(f"run/{name}", data=array, **options or {})


def safetensors(path, **arrays):
    pytest.importorskip("safetensors.numpy").save_file(arrays, path)


def torch(path, arrange=lambda tensor: tensor, **options):
    library = pytest.importorskip("torch")
    library.save(arrange(library.tensor(X, requires_grad=True)), path, **options)


def fvecs(path, rows=X):
    path.write_bytes(b"".join(struct.pack("<i", len(row)) + row.tobytes() for row in rows))


def folder(save, suffix):
    def write(path):
        (path / "data").mkdir(parents=True)
        for name, rows in zip((2, 10, 11), np.split(X, [100, 350]), strict=True):
            save(path / "data" / f"part-{name}{suffix}", rows)
        (path / "README.txt").write_text("notes")
        (path / "dataset_info.json").write_text(json.dumps({}))
        (path / f"._part-2{suffix}").write_bytes(b"\0\5")

    return write


FORMS = {
    "plain.npy": lambda p: npy(p, X),
    "UPPER.NPY": lambda p: npy(p, X),
    "fortran big-endian.npy": lambda p: npy(p, np.asfortranarray(X, ">f8")),
    "odd [name].npy": lambda p: npy(p, X),
    "with labels.npz": lambda p: np.savez(p, y=LABELS, X=X, paths=np.array(WORDS, object)),
    "compressed.npz": lambda p: np.savez_compressed(p, y=LABELS, X=X),
    "compressed fortran.npz": lambda p: np.savez_compressed(p, np.asfortranarray(X)),
    "plain.safetensors": lambda p: safetensors(p, X=X, y=LABELS),
    "tensor.pt": torch,
    "legacy.pt": lambda p: torch(p, _use_new_zipfile_serialization=False),
    "nested.pth": lambda p: torch(p, lambda x: {"run": {"X": x}, "step": 3, "names": WORDS}),
    "list of rows.pt": lambda p: torch(p, list),
    "plain.h5": lambda p: hdf5(p, X=X, y=LABELS),
    "chunked.hdf5": lambda p: hdf5(p, {"compression": "gzip", "chunks": (64, 4)}, X=X),
    "plain.fvecs": fvecs,
    "list.parquet": lambda p: lists(p, id=range(600), text=WORDS),
    "large list.parquet": lambda p: lists(p, pa.large_list(pa.float32())),
    "fixed list.parquet": lambda p: lists(p, pa.list_(pa.float32(), 7), label=LABELS),
    "columns.parquet": FRAME.to_parquet,
    "index.parquet": lambda p: FRAME.set_index(np.random.default_rng(0).random(600)).to_parquet(p),
    "tags.parquet": lambda p: FRAME.assign(label=LABELS, text=WORDS, ok=True).to_parquet(p),
    "npy shards": folder(npy, ".npy"),
    "parquet shards": folder(lambda p, rows: lists(p, rows=rows), ".parquet"),
    "csv shards": folder(lambda p, rows: pd.DataFrame(rows).to_csv(p), ".csv"),
    "header.csv": text(CSV),
    "UPPER.CSV": text(CSV),
    "no header.csv": text("".join(LINES[1:])),
    "pandas index.csv": FRAME.to_csv,
    "pandas index twice.csv": lambda p: FRAME.rename_axis("Unnamed: 0").reset_index().to_csv(p),
    "index without header.csv": lambda p: FRAME.to_csv(p, header=False),
    "numbered header.csv": lambda p: pd.DataFrame(X).to_csv(p, index=False),
    "numbered header and index.csv": pd.DataFrame(X).to_csv,
    "numbered header and label.csv": lambda p: pd.DataFrame(X).assign(label=LABELS).to_csv(p),
    "wavelengths.csv": lambda p: pd.DataFrame(X, columns=range(400, 470, 10)).to_csv(
        p, index=False
    ),
    "mark.csv": text("".join(LINES[1:]), "utf-8-sig"),
    "mark and header.csv": text(CSV, "utf-8-sig"),
    "windows header.csv": text(CSV.replace("e", "größe", 7), "cp1252"),
    "semicolons.csv": lambda p: FRAME.to_csv(p, sep=";", decimal=",", index=False),
    "semicolons alone.csv": lambda p: FRAME.to_csv(p, sep=";", decimal=",", header=False),
    "crlf.csv": text(CSV.replace("\n", "\r\n")),
    "blank rows.csv": text("\n\n" + "".join([*LINES[:9], "\n,,,,,,\n \n", *LINES[9:], "\n\n"])),
    "title.csv": text("Embeddings of run 7\n\n" + CSV),
    "padded title.csv": text('"Run 7, final",,,,,,\n,,,,,,\n' + "".join(LINES[1:])),
    "trailing commas.csv": text(CSV.replace("\n", ",\n")),
    "trailing commas below.csv": text(
        "id," + LINES[0] + "".join(f"{i},{x[:-1]},\n" for i, x in enumerate(LINES[1:]))
    ),
    "padded cells.csv": text(CSV.replace(",", ", ")),
    "quoted.csv": lambda p: FRAME.to_csv(p, quoting=1),
    "captions.csv": lambda p: FRAME.assign(caption=WORDS, image_id=LABELS * 7).to_csv(p),
    "shuffled row numbers.csv": lambda p: FRAME.assign(n=np.arange(600) * 7 % 600).to_csv(p),
    "tabs.tsv": lambda p: FRAME.to_csv(p, sep="\t"),
    "row names.tsv": lambda p: FRAME.rename("r{}".format).to_csv(p, sep="\t", index_label=False),
    "savetxt header.txt": lambda p: np.savetxt(p, np.c_[LABELS, X], header="label a b c d e f g"),
    "units.csv": text("".join([LINES[0], "m,m,m,m,s,s,s\n", *LINES[1:]])),
    "savetxt title.txt": lambda p: np.savetxt(p, X, header="six words make this very title"),
    "title with commas.csv": text("a, b, c, d, e, 3\n" + CSV),
    "wavenumbers.csv": lambda p: pd.DataFrame(X, columns=4000.5 - 2 * np.arange(7)).to_csv(
        p, index=False
    ),
    "joined frames.csv": lambda p: pd.DataFrame(X, columns=[0, 1, 2, 0, 1, 2, 3]).to_csv(
        p, index=False
    ),
    "dates.csv": lambda p: FRAME.assign(t="on 3 May 2020 at 5 pm 1 2 3 4 5 6 7 8").to_csv(p),
    "batches of one.pt": lambda p: torch(p, lambda x: list(x[:, None])),
    "two header rows.csv": text("a,a,a,a,b,b,b\n0,1,2,3,0,1,2\n" + "".join(LINES[1:])),
    "savetxt.txt": lambda p: np.savetxt(p, X),
}
BFLOAT16 = X.astype(ml_dtypes.bfloat16)
