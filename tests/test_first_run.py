"""The commands for a machine with a GPU go on after a failure, and never pass without a device."""

import os
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SCRIPT = runpy.run_path(str(ROOT / "benchmarks" / "first_run.py"))
Step, run_all = SCRIPT["Step"], SCRIPT["run_all"]


def python(code):
    return [sys.executable, "-c", code]


def test_every_step_runs_and_is_reported(tmp_path):
    steps = [
        Step("hangs", 0, python("import time; time.sleep(600)")),
        Step("fails", 0.5, python("import sys; print(6 * 7, file=sys.stderr); sys.exit(3)")),
        Step("missing", 0, [str(tmp_path / "no-such-tool")]),
        Step("passes", 0.5, python("print('ab' * 3)")),
    ]
    log = tmp_path / "logs" / "run.log"
    assert not run_all(steps, 600, log)
    lines = log.read_text().splitlines()
    assert {"42", "ababab"} <= set(lines)
    outcomes = [line.partition(" s  ")[2].partition(":")[0] for line in lines[-4:]]
    assert outcomes == ["ran out of time", "failed with status 3", "could not start", "passed"]
    assert run_all(steps[-1:], 600, log)


def test_the_files_that_it_names_exist():
    assert [
        name for name in SCRIPT["TESTS"] + SCRIPT["KERNEL_TESTS"] if not (ROOT / name).exists()
    ] == []


@pytest.mark.parametrize(("target", "status"), [("test-gpu", 1), ("test", 0)])
def test_only_make_test_gpu_fails_without_a_device(target, status):
    recipe = subprocess.check_output(["make", "--dry-run", "--silent", target], cwd=ROOT, text=True)
    _, *arguments = shlex.split(recipe.splitlines()[-1])
    case = "tests/backends/test_launch.py::test_launcher_checks_its_arguments[gpu]"
    done = subprocess.run(
        [sys.executable, *arguments, case],
        cwd=ROOT,
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status
    assert ("No GPU works" if status else "1 skipped") in done.stdout + done.stderr


def test_the_tests_are_collected_without_optional_libraries():
    missing = ["faiss", "cuml", "dask", "distributed", "ripser", "numpydoc", "h5py", "pandas"]
    code = (
        f"import sys, pytest; sys.modules.update(dict.fromkeys({missing})); "
        "sys.exit(pytest.main(['--collect-only', '-qq', '-m', 'gpu']))"
    )
    found = subprocess.check_output(python(code), cwd=ROOT, text=True)
    assert "tests/estimators/test_ssv.py" in found
