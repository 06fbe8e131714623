"""The ``ssvgpu`` command. Its help imports nothing of the library."""

import gc
import sys
from importlib import import_module

import typer

from ssvgpu.cli import commands, info, manifold, subspace
from ssvgpu.cli.output import reporting

app = typer.Typer(
    name="ssvgpu",
    help="How many dimensions do your data really have?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    commands.estimate,
    commands.compare,
    commands.local,
    manifold.rings,
    manifold.embed,
    subspace.cluster,
    commands.bench,
    commands.demo,
    info.info,
):
    app.command()(reporting(command))


def main() -> None:
    """Run the command, without searching the libraries' many objects for garbage."""
    gc.set_threshold(100_000)
    try:
        if sys.argv[2:] and not {"-h", "--help"} & set(sys.argv):
            import_module("ssvgpu.api")  # deep in Typer's stack, CPython takes half a second longer
        app(prog_name="ssvgpu")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()
