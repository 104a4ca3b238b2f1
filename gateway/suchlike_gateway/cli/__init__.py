"""The `suchlike` command. Its modules import little until they run, so that help is quick."""

import importlib
import io
import sys

import click

from suchlike.startup import start_lean

COMMANDS = {
    "demo": "demo:command",
    "serve": "serve:command",
    "index": "index:command",
    "search": "search:command",
    "show": "show:command",
    "list": "browse:command",
    "tag": "tags:tag",
    "tags": "tags:tags",
    "import": "tags:import_table",
    "duplicates": "duplicates:command",
    "status": "status:command",
    "forget": "forget:command",
    "check": "check:command",
    "rebuild": "check:rebuild",
    "classes": "classes:command",
    "categories": "categories:command",
    "train": "index:train",
    "eval": "evaluate:command",
    "gateway": "serve:gateway",
    "service": "service:command",
    "move": "move:command",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:  # It suggests only commands that are loaded.
            raise click.NoSuchCommand(error.command_name, possibilities=COMMANDS, ctx=ctx) from None

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, attribute = COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{module}"), attribute)
        return command


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="suchlike")
@click.option("--library", type=click.Path(file_okay=False), help="Where the index is kept.")
def main(library: str | None) -> None:
    """Search inside images, audio, video and 3D models."""
    start_lean()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Its encoding may lack a name's letters.
