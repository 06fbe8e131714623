"""Installed copies work outside the checkout, and so does the demo."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ssvgpu
from ssvgpu import demo

ROOT = Path(__file__).parents[1]
PROBE = """
import importlib.metadata, importlib.resources, json, ssvgpu
from ssvgpu.backends.cuda.source import Kernel
folder = importlib.resources.files("ssvgpu")
names = [path.name[:-3] for path in (folder / "kernels").iterdir() if path.name.endswith(".cu")]
print(json.dumps({
    "file": ssvgpu.__file__,
    "version": importlib.metadata.version("ssvgpu"),
    "typed": (folder / "py.typed").is_file(),
    "kernels": sorted(name for name in names if "__global__" in Kernel(name).code),
    "dimension": int(ssvgpu.estimate(ssvgpu.datasets.ball(2000, 3, ambient=9).X)),
}))
"""


def python(*arguments, **options):
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True, **options)


@pytest.fixture
def checkout(tmp_path):
    ignore = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist")
    return shutil.copytree(ROOT, tmp_path / "checkout", symlinks=True, ignore=ignore)


def wheel(checkout):
    python("-m", "build", "--no-isolation", checkout)  # by way of the source distribution
    return next((checkout / "dist").glob("*.whl"))


def git_url(checkout):
    author = "-c user.name=test -c user.email=test@example.org -c commit.gpgsign=false"
    for command in ("init -q", "add -A", f"{author} commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=checkout, check=True)
    return f"git+{checkout.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_and_finds_its_kernels(source, checkout, tmp_path):
    site = tmp_path / "site"
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    python("-m", "pip", "install", *offline, "--target", site, source(checkout))
    shutil.rmtree(checkout)
    report = python("-c", PROBE, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    assert json.loads(report) == {
        "file": str(site / "ssvgpu" / "__init__.py"),
        "version": ssvgpu.__version__,
        "typed": True,
        "kernels": sorted(path.stem for path in (ROOT / "kernels").glob("*.cu")),
        "dimension": 3,
    }


def test_a_checkout_needs_no_installing(checkout):
    code = (
        "import importlib.metadata as known; known.Distribution.discover = lambda **_: iter([]); "
        "import ssvgpu; print(ssvgpu.__file__, ssvgpu.__version__)"
    )
    file, version = python("-c", code, cwd=checkout).rsplit(maxsplit=1)
    assert (file, version) == (str(checkout / "ssvgpu" / "__init__.py"), ssvgpu.__version__)


def test_the_api_reference_is_current():
    pytest.importorskip("numpydoc")
    built = runpy.run_path(str(ROOT / "docs" / "make.py"))["reference"]()
    assert built == (ROOT / "docs" / "api.md").read_text(encoding="utf-8"), "run docs/make.py"


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.M)
                assert anchor in [text.lower().replace(" ", "-") for text in headings]


def test_demo(monkeypatch, capsys):
    monkeypatch.setattr(demo, "CASES", demo.CASES[:1])
    demo.main()
    shape, _, _, truth, found, *_ = capsys.readouterr().out.splitlines()[-1].split()
    assert (shape, truth, found) == ("sphere", "2", "2")
