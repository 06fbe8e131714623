"""Rehearse a command that is meant for a GPU.

python -m tests.emulation -m pytest ARGUMENT ...
python -m tests.emulation SCRIPT ARGUMENT ...
"""

import runpy
import sys
from functools import partial

import pytest

from tests import emulation
from tests.emulation.arrays import unwrap


class FirstCases:
    """Keeps one case of each test, and no test that is written for a real device alone."""

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items):
        first = {}
        for item in items:
            if all(mark.name != "gpu" for mark in getattr(item.function, "pytestmark", [])):
                first.setdefault(item.function, item)
        items[:] = first.values()


def give_torchid_a_gpu(monkeypatch):
    """Let torchid read the emulator's arrays, and search them as it does on a GPU."""
    import torch
    from torchid import primitives

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "from_dlpack", lambda array: torch.from_numpy(unwrap(array)))
    monkeypatch.setattr(primitives, "_knn_faiss", partial(primitives._knn_torch, chunk=4096))


with pytest.MonkeyPatch.context() as patch:
    emulation.install(patch, backwards=False)
    if sys.argv[1:3] == ["-m", "pytest"]:
        sys.exit(pytest.main(sys.argv[3:], plugins=[FirstCases()]))
    give_torchid_a_gpu(patch)
    sys.argv = sys.argv[1:]
    runpy.run_path(sys.argv[0], run_name="__main__")
