"""`suchlike duplicates`."""

import click


@click.command("duplicates")
def command() -> None:
    raise NotImplementedError
