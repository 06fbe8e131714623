"""The first ten minutes on a GPU: tests, the timing table and compute-sanitizer, in one log.

    python benchmarks/first_run.py [--log FILE] [--minutes M] [--rehearse]

It uses the interpreter that runs it, installs nothing, and needs no network.
"""

import argparse
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TextIO

ROOT = Path(__file__).resolve().parents[1]
KERNEL_TESTS = [f"tests/backends/test_{name}.py" for name in ("nearest", "volumes", "rows")]
# Whole estimates come first, in case time runs out.
TESTS = [
    "tests/estimators/test_multiscale.py",
    "tests/estimators/test_ssv.py",
    "tests/neighbors",
    "tests/backends",
    "tests/estimators/test_every_method.py",
    "tests/points/test_device.py",
]
GRACE_SECONDS = 5  # in which an interrupted step can report what it has


class Step(NamedTuple):
    name: str
    share: float
    """Its part of the time. What a step does not use goes to the next."""
    command: list[str]


def plan(timings: Path, rehearse: bool) -> list[Step]:
    """The steps. A rehearsal puts the emulator in place of the GPU and the sanitizer."""
    python = [sys.executable, *(["-m", "tests.emulation"] if rehearse else [])]
    pytest = [*python, "-m", "pytest", "-m", "gpu", "--require-gpu", "-v", "-ra", "--tb=short"]
    speed = [*python, "benchmarks/speed", "gpu", "--output", str(timings)]
    # Checking cuBLAS's kernels too would take most of the time. CuPy reports failed calls itself.
    ours = [f"--kernel-name=kns={path.stem}" for path in sorted(ROOT.glob("kernels/*.cu"))]
    sanitizer = ["compute-sanitizer", "--error-exitcode=1", "--report-api-errors=no", *ours]
    checked = [*pytest, "--no-memory-pool", "-k", "not two_to_the_32", *KERNEL_TESTS]

    def sanitized(tool: str) -> list[str]:
        return checked if rehearse else [*sanitizer, f"--tool={tool}", *checked]

    return [
        Step("tests", 0.35, [*pytest, *TESTS]),
        Step("timing", 0.35, [*speed, *(["--small"] if rehearse else [])]),
        Step("memcheck", 0.15, sanitized("memcheck")),
        Step("racecheck", 0.15, sanitized("racecheck")),
    ]


def run(command: list[str], seconds: float, log: TextIO) -> str:
    """Run a command in the checkout, for at most so long, and say how it ended."""
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": path, "PYTHONUNBUFFERED": "1"}
    try:
        child = subprocess.Popen(
            command, cwd=ROOT, env=env, stdout=log, stderr=log, start_new_session=True
        )
    except OSError as error:
        return f"could not start: {error}"
    try:
        status = child.wait(seconds)
    except subprocess.TimeoutExpired:
        return "ran out of time"
    finally:
        stop(child)
    return f"failed with status {status}" if status else "passed"


def stop(child: subprocess.Popen[bytes]) -> None:
    """End a process and all that it started, first as Ctrl-C would."""
    for request in (signal.SIGINT, signal.SIGKILL):
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(child.pid, request)
            child.wait(GRACE_SECONDS)


def run_all(steps: list[Step], seconds: float, path: Path) -> bool:
    """Run every step, whatever became of the others, and say whether all passed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    outcomes, summary, deadline = [], [], time.monotonic()
    with path.open("w") as log:

        def say(text: str) -> None:
            for stream in (sys.stdout, log):
                print(text, file=stream, flush=True)

        for name, share, command in steps:
            start, deadline = time.monotonic(), deadline + share * seconds
            say(f"\n== {name}, for at most {deadline - start:.0f} s\n{shlex.join(command)}")
            outcomes.append(run(command, deadline - start, log))
            summary.append(f"{name:<10}{time.monotonic() - start:4.0f} s  {outcomes[-1]}")
        say("\n".join([f"\n== summary of {path}", *summary]))
    return set(outcomes) == {"passed"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--log", type=Path, default=ROOT / "build" / "first-run.log")
    parser.add_argument("--minutes", type=float, default=9.5, help="for all steps together")
    parser.add_argument("--rehearse", action="store_true", help="on the emulator, at a small scale")
    options = parser.parse_args()
    # Steps would inherit a background job's deafness to SIGINT, and must not outlive this script.
    for request in (signal.SIGINT, signal.SIGTERM):
        signal.signal(request, signal.default_int_handler)
    log = options.log.resolve()
    steps = plan(log.with_name(f"{log.stem}-timings.json"), options.rehearse)
    sys.exit(not run_all(steps, 60 * options.minutes, log))


if __name__ == "__main__":
    main()
