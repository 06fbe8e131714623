"""Every file is read rightly, or refused with its name and the cause."""

import io
import sys
import tracemalloc
import zipfile

import numpy as np
import pyarrow as pa
import pytest

import ssvgpu
from ssvgpu import Shards, UnavailableError, estimate, load
from ssvgpu.io import read
from tests.io import forms
from tests.io.forms import CSV, FORMS, FRAME, LABELS, LINES, X, text
from tests.naive import assert_close

pd = pytest.importorskip("pandas")


def saved(tmp_path, name, save=None):
    (save or FORMS[name])(path := tmp_path / name)
    return path


@pytest.mark.parametrize("is_large", [False, True], ids=["small", "large"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_rows(tmp_path, monkeypatch, name, is_large):
    monkeypatch.setattr(ssvgpu.io, "_SMALL_BYTES", 0 if is_large else 2**28)
    path = saved(tmp_path, name)
    assert np.array_equal(np.asarray(load(path), np.float32), X)
    result = estimate(str(path), "mle")
    assert_close(
        [result.dimension, result.n_points], [estimate(X, "mle").dimension, 600], rtol=1e-5
    )


def test_bfloat16(tmp_path):
    forms.safetensors(tmp_path / "X.safetensors", X=forms.BFLOAT16)
    assert load(tmp_path / "X.safetensors").tobytes() == forms.BFLOAT16.tobytes()
    forms.torch(tmp_path / "X.pt", lambda x: x.bfloat16())
    assert load(tmp_path / "X.pt").tobytes() == forms.BFLOAT16.tobytes()


def test_globs_lists_and_other_calls(tmp_path):
    folder = saved(tmp_path, "npy shards") / "data"
    assert np.array_equal(load(folder / "part-1*"), X[100:])
    assert estimate([folder / f"part-{i}.npy" for i in (2, 10, 11)]) == estimate(X)
    assert ssvgpu.estimate_groups(folder, LABELS) == ssvgpu.estimate_groups(X, LABELS)
    assert ssvgpu.stratify(folder).dimensions == (4,)


def test_shards_are_matched_by_their_columns_names(tmp_path):
    FRAME[:300].to_csv(tmp_path / "a.csv")
    FRAME[300:].iloc[:, ::-1].to_csv(tmp_path / "b.csv")
    assert np.array_equal(np.asarray(load(tmp_path), np.float32), X)


def test_a_first_row_of_whole_numbers_under_a_header_is_data(tmp_path):
    saved(tmp_path, "t.csv", with_line("0,1,2,3,4,5,6\n", at=1))
    assert load(tmp_path / "t.csv")[0].tolist() == list(range(7))


def test_empty_shards_and_an_index_in_only_some(tmp_path):
    FRAME[:0].to_parquet(tmp_path / "0.parquet")
    FRAME[:300].to_parquet(tmp_path / "1.parquet")
    FRAME[300:].to_parquet(tmp_path / "2.parquet", index=True)
    assert np.array_equal(load(tmp_path), X)


def test_a_compressed_shard_does_not_go_missing(tmp_path):
    FRAME.to_csv(tmp_path / "0.csv")
    FRAME.to_csv(tmp_path / "1.csv.gz")
    with pytest.raises(ValueError, match=r"1\.csv\.gz: ssvgpu reads only"):
        load(tmp_path)


def test_large_shards_hold_no_file_open(tmp_path, monkeypatch):
    monkeypatch.setattr(ssvgpu.io, "_SMALL_BYTES", 0)
    folder, process = (
        saved(tmp_path, "many", shards(*np.split(X, 100))),
        pytest.importorskip("psutil").Process(),
    )
    before, opened = process.num_fds(), load(folder)
    assert process.num_fds() < before + 10
    assert estimate(opened) == estimate(X)


def test_columns_of_a_list(tmp_path):
    path = saved(tmp_path, "fixed list.parquet")
    assert np.array_equal(load(path, key="embedding", columns=":4"), X[:, :4])


def test_a_key_chooses_among_several(tmp_path):
    np.savez(path := tmp_path / "two.npz", train=X, test=X[:50])
    with pytest.raises(ValueError, match=r"two.npz.*'train' \(float32.*'test'.*--key"):
        load(path)
    with pytest.raises(ValueError, match=r"no 'val'.*'train'"):
        load(path, key="val")
    assert load(path, key="test").shape == (50, 7)
    forms.lists(path := tmp_path / "two.parquet", tokens=[[1, 2]] * 600)
    with pytest.raises(ValueError, match=r"'tokens'.*'embedding'.*--key"):
        load(path)
    assert np.array_equal(load(path, key="embedding"), X)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [("e1,e3", [1, 3]), ("e[4-6]", [4, 5, 6]), ("1:3, -1", [1, 2, 6]), ([0, "e2", 0], [0, 2])],
)
def test_columns(tmp_path, columns, expected):
    assert_close(load(saved(tmp_path, "header.csv"), columns=columns), X[:, expected], rtol=1e-7)


def test_columns_of_an_array(tmp_path):
    assert np.array_equal(load(saved(tmp_path, "plain.npy"), columns="2:"), X[:, 2:])


def test_what_is_left_out_is_named(tmp_path, caplog):
    load(saved(tmp_path, "captions.csv"))
    [message] = caplog.messages
    assert message.endswith(
        "captions.csv: Left out column 0 (an index), column 'caption' (text), "
        "column 'image_id' (ids or labels)."
    )


PIXELS = pd.DataFrame(np.random.default_rng(0).integers(256, size=(600, 20)))


@pytest.mark.parametrize(
    ("frame", "doubt", "ranges"),
    [
        (FRAME.assign(y=LABELS), "'y' holds only whole numbers", "0:8 .* 0:7 "),
        (FRAME.assign(t=np.arange(600) / 7), "'t' rises in even steps", "0:8 .* 0:7 "),
        (PIXELS.assign(digit=LABELS), "'digit' holds a few small", "0:21 .* 0:20 "),
        (PIXELS.assign(code=np.arange(600) ** 2), "'code' rises from row", "0:21 .* 0:20 "),
        (PIXELS.assign(code=LABELS * 10**6), "'code' has a large whole", "0:21 .* 0:20 "),
        (PIXELS.assign(y=PIXELS[0]), "'y' is named unlike", "0:21 .* 0:20 "),
    ],
)
def test_a_column_in_doubt_is_asked_about(tmp_path, frame, doubt, ranges):
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    with pytest.raises(ValueError, match=f"t.csv: Its column {doubt}.*--columns {ranges}"):
        load(path)
    assert load(path, columns=":").shape == frame.shape


@pytest.mark.parametrize("header", [True, False])
def test_a_table_of_counts_keeps_every_row_and_column(tmp_path, header):
    PIXELS.assign(dead=0).rename(columns={"dead": 20}).to_csv(tmp_path / "t.csv", header=header)
    assert np.array_equal(load(tmp_path / "t.csv"), PIXELS.assign(dead=0))


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("with labels.npz", "y"),
        ("plain.h5", "run/y"),
        ("plain.safetensors", "y"),
        ("tags.parquet", "label"),
        ("fixed list.parquet", "label"),
        ("numbered header and label.csv", "label"),
    ],
)
def test_labels(tmp_path, name, label):
    matrix, labels, _ = read(saved(tmp_path, name), label=label)
    assert (matrix.shape, labels) == (X.shape, LABELS.tolist())


def boastful(rows=10**12):
    header = {"descr": "<f4", "fortran_order": False, "shape": (rows, 7)}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    return stream.getvalue() + X.tobytes()


def boastful_zip(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("X.npy", boastful())


def unwritten(path):
    with pytest.importorskip("h5py").File(path, "w") as file:
        file.create_dataset("X", (10**11, 7), "f4", chunks=(600, 7))[:600] = X


def shards(*arrays):
    def write(path):
        path.mkdir()
        for i, array in enumerate(arrays):
            np.save(path / f"{i}.npy", array)

    return write


def with_line(line, at=400):
    return text("".join([*LINES[:at], line, *LINES[at:]]))


REFUSED = {
    "absent.npy": (lambda p: None, "no such file"),
    "empty.csv": (text(""), "empty"),
    "empty folder": (lambda p: p.mkdir(), "holds no file"),
    "data.pkl": (text("x"), r"only files that end in \.npy"),
    "header only.csv": (text(LINES[0]), "no rows"),
    "no rows.npy": (lambda p: np.save(p, X[:0]), "no rows"),
    "no rows.parquet": (lambda p: forms.lists(p, rows=[]), "no rows"),
    "boastful.npy": (lambda p: p.write_bytes(boastful()), "truncated: its header claims"),
    "boastful.npz": (boastful_zip, "truncated: its header claims"),
    "boastful.h5": (unwritten, "not written in full"),
    "objects.npy": (lambda p: np.save(p, X.astype(object)), "never unpickles"),
    "module.pt": (lambda p: forms.torch(p, lambda x: {"x": x, "y": FRAME}), "never unpickles"),
    "images.npy": (lambda p: np.save(p, np.ones((20, 8, 8))), r"shape \(20, 8, 8\)"),
    "text.npy": (text(CSV), "not a .npy file"),
    "ragged.fvecs": (lambda p: forms.fvecs(p, [*X[:5], X[5, :3], X[6, :3]]), "ragged: row 5"),
    "ragged.parquet": (lambda p: forms.lists(p, rows=[*X, X[0, :3]]), "ragged.*row 601"),
    "null.parquet": (lambda p: forms.lists(p, rows=[*X[:7], None]), "empty cell in data row 8"),
    "null inside.parquet": (
        lambda p: forms.lists(p, pa.list_(pa.float64()), [[1, 2], [3, 4], [5, None]]),
        "empty cell in data row 3",
    ),
    "short.csv": (with_line("1,2\n"), "ragged.*2 cell"),
    "long.csv": (with_line("1,2,3,4,5,6,7,8\n"), "ragged.*8 cell"),
    "short first.csv": (with_line("1.5,2.5\n", at=1), "ragged.*2 cell"),
    "gap.csv": (with_line("1,2,,4,5,6,7\n"), "'e2' has .* an empty cell in data row 400"),
    "gap first.csv": (with_line("1.5,,,,,,\n", at=1), "'e1' has .* an empty cell in data row 1"),
    "word.csv": (with_line("1,2,#DIV/0!,4,5,6,7\n"), "'e2' holds '#DIV/0!'"),
    "infinite.csv": (with_line("1,2,inf,4,5,6,7\n"), "'e2' holds NaN or infinity"),
    "percent.csv": (lambda p: FRAME.assign(e3="5%").to_csv(p), "'e3' holds numbers with signs"),
    "totals.csv": (with_line(",".join(map(str, X.sum(axis=0))), at=601), "last rows.*totals"),
    "nan row.csv": (with_line("nan," * 6 + "nan\n"), "NaN or infinity in data row 400"),
    "nan first.txt": (
        text("1.2 nan nan\n" + "1.5 2.5 3.5\n" * 20),
        "NaN or infinity in data row 1",
    ),
    "gaps beside names.csv": (
        lambda p: FRAME.shift().assign(n="cat").to_csv(p, index=False),
        "empty cell",
    ),
    "late column.csv": (lambda p: FRAME.assign(e3=FRAME.e3[200:]).to_csv(p), "'e3' has an empty"),
    "thousands.csv": (text("a,b\n" + '"1,591",173\n' * 20), "may group thousands"),
    "aligned.txt": (lambda p: np.savetxt(p, X, "%10.4f"), "aligned by spaces"),
    "quote.tsv": (
        text("t\tx\ty\n" + "".join(f"{q}a\t1.5\t2\n" for q in [""] * 150 + ['"', "", '"'])),
        "stray quot",
    ),
    "lists.csv": (lambda p: FRAME.assign(v="[0.1, 0.2]").to_csv(p), "'v' holds lists as text"),
    "boxes.parquet": (
        lambda p: FRAME.assign(box=[[1, 2]] * 600).to_parquet(p),
        "--key or --columns",
    ),
    "one-hot.npz": (lambda p: np.savez(p, x=np.ones((20, 8, 8)), y=np.eye(20)), "several arrays"),
    "appended.npy": (lambda p: p.write_bytes(boastful(600) * 2), "More follows"),
    "utf-16.csv": (text(CSV, "utf-16"), "not UTF-8"),
    "widths": (shards(X, X[:, :5]), r"1\.npy: It has 5 columns, and .*0\.npy has 7"),
    "nan": (shards(X, X * np.nan), r"NaN.*row 0 of .*1\.npy"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals(tmp_path, name):
    save, cause = REFUSED[name]
    with pytest.raises(ValueError, match=cause) as caught:
        estimate(saved(tmp_path, name, save))
    assert name in str(caught.value)


@pytest.mark.parametrize("share", [0.001, 0.5, 0.99])
@pytest.mark.parametrize(
    "name",
    [
        "plain.npy",
        "compressed.npz",
        "plain.safetensors",
        "tensor.pt",
        "plain.h5",
        "list.parquet",
        "plain.fvecs",
    ],
)
def test_truncated_files(tmp_path, name, share):
    content = (path := saved(tmp_path, name)).read_bytes()
    path.write_bytes(content[: int(share * len(content)) + 1])
    with pytest.raises(ValueError, match=f"{name}: It is truncated"):
        load(path)


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    path = saved(tmp_path, "plain.h5")
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(UnavailableError, match=r"plain\.h5 needs h5py.*pip install h5py"):
        load(path)


@pytest.mark.parametrize("suffix", [".npy", ".npz", ".h5", ".safetensors", ".fvecs", ".parquet"])
def test_large_files_are_not_read_whole(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(ssvgpu.io, "_SMALL_BYTES", 2**20)
    large = np.tile(X, (60, 100))
    save = {
        ".npy": forms.npy,
        ".npz": np.savez_compressed,
        ".h5": lambda p, rows: forms.hdf5(p, X=rows),
        ".safetensors": lambda p, rows: forms.safetensors(p, X=rows),
        ".fvecs": forms.fvecs,
        ".parquet": lambda p, rows: forms.lists(p, rows=rows),
    }
    save[suffix](path := tmp_path / f"X{suffix}", large)
    tracemalloc.start()
    opened = load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < large.nbytes / 2
    assert np.array_equal(Shards([opened]).read(slice(30_000, 30_010)), large[30_000:30_010])
