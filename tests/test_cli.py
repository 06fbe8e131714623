"""The command, as a user runs it."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import ssvgpu
from ssvgpu.cli import app
from tests.io.forms import FORMS, FRAME, LABELS, X
from tests.naive import assert_close


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("X.npy", X)

    def invoke(line, *more, status=0):
        result = CliRunner().invoke(app, [*line.split(), *more], catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result

    return invoke


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_answer(run, name):
    FORMS[name](Path(name))
    result = json.loads(run("estimate --json", name).stdout)
    assert (result["dimension"], result["n_points"]) == (4, 600)


def test_the_installed_command_keeps_notes_off_standard_output(run):
    FRAME.assign(label=LABELS).to_csv("t.csv", index=False)
    command = [Path(sysconfig.get_path("scripts"), "ssvgpu"), "estimate", "t.csv", "--json"]
    done = subprocess.run([*command, "--plot", "f.png"], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["dimension"] == 4
    assert "Note: t.csv: Left out column 'label' (by its name).\nWrote f.png\n" in done.stderr


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "ssvgpu", "estimate", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--columns" in done.stdout
    assert "numpy" not in done.stderr


def test_options_reach_the_library(run):
    out = run("estimate X.npy --method mle --metric cosine --backend numpy --seed 3 --json").stdout
    expected = ssvgpu.estimate(X, "mle", metric="cosine", random_state=3).to_dict()
    assert json.loads(out) == json.loads(json.dumps(expected))
    assert "Report a dimension of 4" in run("estimate X.npy").stdout


@pytest.mark.parametrize("source", ["t.csv --by y", "X.npy --by y.npy", "X.npy --by y.txt"])
def test_by_class(run, source):
    FRAME.assign(y=LABELS).to_csv("t.csv")
    np.save("y.npy", LABELS)
    np.savetxt("y.txt", LABELS, "%d")
    results = json.loads(run(f"estimate {source} --json").stdout)
    assert {k: (r["dimension"], r["n_points"]) for k, r in results.items()} == {
        "0": (4, 300),
        "1": (4, 300),
    }


def test_labels_stay_text(run):
    names = np.array(["[red]$\\bad{$[/]", "\x1b[2J<b>"])
    FRAME.assign(kind=names[LABELS]).to_csv("t.csv")
    out = run("estimate t.csv --by kind --plot f.svg").stdout
    assert names[0] in out
    assert "\\x1b[2J<b>" in out


def test_compare_and_bench(run):
    assert list(json.loads(run("compare X.npy --method mle,ess --json").stdout)) == ["mle", "ess"]
    assert "twonn" in run("compare X.npy --plot c.pdf").stdout
    assert json.loads(run("bench X.npy --json --plot b.PNG").stdout)["cpu"]["total"] > 0
    assert [Path(name).read_bytes()[1:4] for name in ("c.pdf", "b.PNG")] == [b"PDF", b"PNG"]


def test_local_writes_a_value_for_every_row(run):
    expected = np.tile(ssvgpu.local_dimension(X, "mle"), 2)
    printed = run("local X.npy X.npy --method mle --plot l.png").stdout.split()
    for name in ("v.npy", "v.csv"):
        run(f"local X.npy X.npy --method mle -o {name}")
    for values in (np.array(printed, float), np.load("v.npy"), np.loadtxt("v.csv", skiprows=1)):
        assert_close(values, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("estimate absent.npy", "absent.npy: There is no such file"),
        ("estimate few.npy", "few.npy: X has too few distinct rows"),
        ("estimate X.npy --by y", "X.npy: It has no 'y'"),
        ("estimate X.npy --by few.npy", "few.npy: It has 21 labels for 600 rows"),
        ("estimate X.npy --plot f.docx", "f.docx: Its name must end in .pdf"),
        ("estimate X.npy --plot absent/f.png", "absent/f.png: Its folder does not exist"),
        ("local X.npy -o ./X.npy", "X.npy: It is an input"),
        ("local X.npy -o link.npy", "link.npy: It is an input"),
        ("local . -o new.npy", "new.npy: It would be taken for a shard"),
        ("local . -o few.npy", "few.npy: It is an input"),
    ],
)
def test_a_failure_is_one_line_and_writes_nothing(run, line, message):
    np.save("few.npy", X[:3])
    Path("link.npy").symlink_to("X.npy")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(line, status=1)
    [error] = result.stderr.splitlines()
    assert (result.stdout, message in error) == ("", True), error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_wrong_choice_is_not_blamed_on_the_file(run):
    assert (
        "Invalid value: method must be one of" in run("estimate X.npy --method x", status=2).stderr
    )


def test_a_failed_write_leaves_the_old_file(run, monkeypatch):
    def fill_the_disk(stream, values):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    Path("v.npy").write_text("old")
    monkeypatch.setattr(np, "save", fill_the_disk)
    assert (
        "v.npy: It could not be written (No space" in run("local X.npy -o v.npy", status=1).stderr
    )
    assert sorted(path.name for path in Path().iterdir()) == ["X.npy", "v.npy"]
    assert Path("v.npy").read_text() == "old"


def test_info_without_a_gpu(run, monkeypatch):
    for module in ("cupy", "faiss"):
        monkeypatch.setitem(sys.modules, module, None)
    out = run("info").stdout
    assert all(text in out for text in (".[cuda13]", "pip install faiss-cpu", "ready on numpy"))


def test_info_with_a_gpu(run, emulated):
    assert "Emulator, 16 GiB" in run("info").stdout


def test_rings_are_those_of_the_library(run):
    np.save("tube.npy", tube := ssvgpu.datasets.cylinder(400).X)
    [ring] = ssvgpu.manifold.find_rings(tube)
    assert json.loads(run("rings tube.npy --json --plot f.svg").stdout) == [ring.to_dict()]
    assert "ring 1" in Path("f.svg").read_text()
    assert f"{ring.length:.4g}" in run("rings tube.npy").stdout
    assert run("rings X.npy").stdout == "There are no rings.\n"


@pytest.mark.parametrize("name", ["Y.npy", "Y.csv", "Y.txt"])
def test_embed_writes_coordinates_that_load_again(run, name):
    assert "4 coordinate(s)" in run("embed X.npy -o", name).stderr
    assert_close(ssvgpu.load(name), ssvgpu.manifold.Isomap().fit_transform(X), atol=1e-10)


def test_embed_takes_its_options(run):
    Y = np.loadtxt(run("embed X.npy --method mds --components 2").stdout.splitlines())
    assert_close(Y, ssvgpu.manifold.ClassicalMDS(n_components=2).fit_transform(X), atol=1e-10)
    run("embed X.npy --neighbors 7 --exact -o Y.npy --plot a.png --plot-variance b.png")
    assert_close(
        np.load("Y.npy"), ssvgpu.manifold.Isomap(n_neighbors=7).fit_transform(X), atol=1e-9
    )
    assert Path("a.png").read_bytes() != Path("b.png").read_bytes()
    assert "two outputs" in run("embed X.npy --plot a.png --plot-variance a.png", status=1).stderr
    assert "for --method isomap" in run("embed X.npy --method mds --exact", status=2).stderr


@pytest.fixture
def planted(run):
    X = ssvgpu.datasets.planted_clusters(600, 5, (2, 3), spread=0.005).X
    np.savetxt("p.csv", X, delimiter=",", header="a,b,$c$,=d,e", comments="")
    return ssvgpu.load("p.csv")


@pytest.mark.parametrize(
    "name", ["CLIQUE", "ENCLUS", "SUBCLU", "FIRES", "DiSH", "PROCLUS", "PreDeCon"]
)
def test_clusters_are_those_of_the_library(run, planted, name):
    model = getattr(ssvgpu.subspace, name)().fit("p.csv")
    printed = run("cluster p.csv --json --plot f.svg --algorithm", name).stdout
    assert json.loads(printed) == json.loads(json.dumps(model.to_dict()))
    assert "$c$" in Path("f.svg").read_text()
    text = run("cluster p.csv --algorithm", name.lower()).stdout
    assert ", ".join(model.clusters_[model.highlights()[0]].names) in text


def test_cluster_takes_each_algorithms_options(run, planted):
    run(
        "cluster p.csv --algorithm dish --eps 0.02 --min-samples 30 -o y.csv --plot-hierarchy h.png"
    )
    labels = ssvgpu.subspace.DiSH(eps=0.02, min_samples=30).fit_predict(planted)
    assert np.loadtxt("y.csv", int, skiprows=1).tolist() == labels.tolist()
    assert Path("h.png").is_file()
    assert (
        ": 2 cluster(s)" in run("cluster p.csv --algorithm proclus --n-clusters 2 --seed 1").stdout
    )
    assert (
        "0 cluster(s)"
        in run("cluster p.csv --algorithm clique --tau 0.99 --prune --plot f.png").stdout
    )
    refusal = run("cluster p.csv --algorithm clique --lambda 2 -o y.npy", status=2).stderr
    assert "CLIQUE takes no --lambda, --output" in refusal
    assert (
        "max_candidates"
        in run("cluster p.csv --algorithm subclu --max-candidates 5", status=1).stderr
    )
