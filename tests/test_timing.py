"""`benchmark`. These check what it reports, and not how fast anything is."""

import json
import sys
from dataclasses import replace
from itertools import count

import pytest

from ssvgpu import benchmark, datasets, estimate, find_neighbors, stages

X = datasets.ball(200, 3, ambient=6).X
OPTIONS = {"method": "ssv2", "n_queries": 16, "n_simplices": 50, "repeats": 1}


def test_without_a_gpu_it_says_why(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", None)
    result = benchmark(X, random_state=4)
    assert result.cpu.estimate == estimate(X, random_state=4)
    assert (result.gpu, result.speedup, result.agree) == (None, None, None)
    assert "The GPU was not timed: backend='cuda' needs cupy" in repr(result)
    assert json.loads(json.dumps(result.to_dict()))["cpu"]["total"] == result.cpu.total


@pytest.mark.parametrize("side", ["cpu", "gpu"])
def test_the_other_side_pays_for_the_transfer(cuda, side):
    result = benchmark(cuda.adopt(X) if side == "gpu" else X, random_state=None, **OPTIONS)
    assert result.agree
    assert [t.estimate.backend for t in (result.cpu, result.gpu)] == ["numpy", "cuda"]
    for name in ("cpu", "gpu"):
        idle = [stage for stage, seconds in getattr(result, name).stages.items() if not seconds]
        assert idle == (["transfer"] if name == side else [])
    assert result.speedup == result.cpu.total / result.gpu.total


def test_disagreement_is_reported(emulated):
    result = benchmark(X, **OPTIONS)
    wrong = replace(result.gpu, estimate=replace(result.gpu.estimate, dimension=9))
    assert "DISAGREE" in repr(replace(result, gpu=wrong))


def test_nested_stages_are_counted_once_and_after_a_wait(monkeypatch):
    ticks, waits = count(), []
    monkeypatch.setattr(stages, "time", type("Clock", (), {"perf_counter": ticks.__next__}))
    with stages.stopwatch(lambda: waits.append(1)) as seconds:  # noqa: SIM117
        with stages.stage("search"), stages.stage("transfer"):
            pass
    assert (seconds, len(waits)) == ({"rule": 2, "search": 2, "transfer": 1}, 6)


def test_refusals():
    for data, options in [(X, {"backend": "numpy"}), (find_neighbors(X), {})]:
        with pytest.raises(ValueError, match="both back ends"):
            benchmark(data, **options)
