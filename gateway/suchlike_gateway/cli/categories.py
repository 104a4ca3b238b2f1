"""`suchlike categories`."""

import click

from suchlike_gateway.cli import common


@click.command("categories")
@common.json_option
@common.library_option
def command(as_json: bool, library: str | None) -> None:
    """List the ways in which files can be compared."""
    found = common.with_library(common.load_settings(library), lambda opened: opened.categories())
    if as_json:
        return common.print_json(found)
    rows = [
        [one.name, ", ".join(one.terms), one.profile, "yes" if one.extracted else "no", one.summary]
        for one in found
    ]
    return common.print_table(["Category", "Terms", "Profile", "Extracted", "Compares"], rows)
