"""`suchlike check`."""

import click


@click.command("check")
def command() -> None:
    raise NotImplementedError


@click.command("rebuild")
def rebuild() -> None:
    raise NotImplementedError
