"""Time every public feature, beside the peers that are installed, and write the figures as JSON.

    python benchmarks/speed [SUITE ...] [--dadapy-python PYTHON] [--update-docs]

By default all the suites run, and `--help` lists them. `gpu` alone takes under five minutes.
Suites that are not run keep their earlier figures in the file.
"""

import argparse
import json
import os
import sys
from importlib import import_module
from pathlib import Path

SUITES = ("rivals", "features", "scale", "embeddings", "clustering", "opensubspace", "gpu")
# These would hold BLAS below its best, for ssvgpu and the peers alike.
BLAS_PINS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "MKL_ENABLE_INSTRUCTIONS")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}, or none")
    parser.add_argument("--output", type=Path, default=Path(__file__).with_name("results.json"))
    parser.add_argument("--dadapy-python", help="an interpreter with DADApy, which needs old NumPy")
    parser.add_argument("--update-docs", action="store_true", help="rewrite docs/speed.md's tables")
    parser.add_argument("--small", action="store_true", help="rehearse the gpu suite on tiny data")
    options = parser.parse_args()
    if options.small and (options.update_docs or options.output == parser.get_default("output")):
        parser.error("--small needs an --output of its own, and cannot update the docs")
    if unknown := set(options.suites) - {*SUITES, "none"}:
        parser.error(f"there is no suite {unknown.pop()}")
    for name in BLAS_PINS:
        os.environ.pop(name, None)
    os.environ["DADAPY_PYTHON"] = options.dadapy_python or sys.executable

    import harness  # only now, since it loads BLAS
    import tables

    results = json.loads(options.output.read_text()) if options.output.exists() else {}

    def save(name: str, suite: harness.Row) -> None:
        options.output.write_text(text := harness.to_json(results | {name: suite}))
        results.update(json.loads(text))  # as rounded there

    for name in filter(SUITES.__contains__, options.suites or SUITES):
        rows, is_gpu = [], name == "gpu"
        arguments = {"small": options.small} if is_gpu else {}
        suite = {"machine": harness.machine(), "rows": rows}
        try:
            for row in import_module(name).measure(**arguments):
                print(name, row, file=sys.stderr, flush=True)
                rows.append(row)
                if is_gpu:  # its rows stand alone, and time on a GPU may end at any moment
                    save(name, suite)
        except BaseException:
            if is_gpu and rows:
                print(tables.render(name, results[name]), end="\n\n")
            raise
        if rows:
            save(name, suite)
            print(tables.render(name, results[name]), end="\n\n")
        elif is_gpu and options.suites:  # it was asked for by name
            sys.exit(1)
    if options.update_docs:
        tables.DOCS.write_text(tables.fill(tables.DOCS.read_text(), results))


if __name__ == "__main__":
    main()
