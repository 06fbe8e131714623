"""The ``ssvgpu`` command. It imports the library only once a command runs."""

import typer

from ssvgpu.cli import commands, info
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
    commands.bench,
    commands.demo,
    info.info,
):
    app.command()(reporting(command))
