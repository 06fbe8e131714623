"""Every kernel compiles with NVRTC, as CuPy compiles it, for real architectures."""

import re
from pathlib import Path

import pytest

from ssvgpu.backends.cuda.source import OPTIONS, ROW_TYPES, Kernel

core = pytest.importorskip("cuda.core", reason="NVRTC is only packaged for Linux")

ROWS = [(name,) for name in sorted(set(ROW_TYPES.values()))]
SUMS = [("float",), ("double",)]
PRECISE = [("Twofold",), ("double",)]
COMMON_ROWS = [("Float16",), ("Float32",), ("long long",)]
TEMPLATES = {
    "ball_radii": [()],
    "eigenvalues": PRECISE,
    "large_simplex_volumes": PRECISE,
    "local_distances": [
        *((*row, "float", "float") for row in ROWS),
        *((*row, *real, "double") for row in COMMON_ROWS for real in PRECISE),
    ],
    "merge_nearest": SUMS,
    "pair_distances": [row + real for row in ROWS for real in PRECISE],
    "rank_candidates": [()],
    "row_offsets": [row + out for row in ROWS for out in [("Float16",), *SUMS]],
    "scan_rows": ROWS,
    "select_nearest": SUMS,
    "set_offsets": ROWS,
    "simplex_volumes": [("1",), ("5",), ("9",), ("10",), ("16",)],
    "squared_norms": [("Float16", "float"), ("float", "float"), ("double", "double")],
}


def compile_log(name, templates, arch):
    assert OPTIONS == ("--std=c++17",)
    options = core.ProgramOptions(arch=arch, std="c++17", ftz=True, ptxas_options="-v")
    program = core.Program(Kernel(name).code, "c++", options)
    names, log = [str(Kernel(name, template)) for template in templates], []
    sink = type("Log", (), {"write": staticmethod(log.append)})
    assert program.compile("cubin", name_expressions=names, logs=sink).code
    return "".join(log)


def test_no_kernel_is_left_out():
    folder = Path(__file__).parents[2] / "kernels"
    assert {path.stem for path in folder.glob("*.cu")} == set(TEMPLATES)


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
@pytest.mark.parametrize("name", TEMPLATES)
def test_compiles_without_warnings_or_local_memory(name, arch):
    log = compile_log(name, TEMPLATES[name], arch)
    assert "warning" not in log
    assert re.findall(r"(\d+) bytes stack frame", log) == ["0"] * len(TEMPLATES[name])
    assert set(re.findall(r"(\d+) bytes spill", log)) == {"0"}
    # A block has 65,536 registers, and that of `eigenvalues` up to 512 threads.
    most = 128 if name == "eigenvalues" else 255
    assert max(map(int, re.findall(r"Used (\d+) registers", log))) <= most


def test_the_largest_simplex_compiles():
    assert "warning" not in compile_log("simplex_volumes", [("32",)], "sm_80")
