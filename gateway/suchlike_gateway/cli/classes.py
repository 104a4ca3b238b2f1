"""`suchlike classes`."""

import click


@click.command("classes")
def command() -> None:
    raise NotImplementedError
