"""`suchlike tag`, `suchlike tags` and `suchlike import`."""

import sys
from typing import TYPE_CHECKING

import click

from suchlike_gateway.cli import common

if TYPE_CHECKING:
    from suchlike import api
    from suchlike.library import Library

SKIPPED_ROWS_SHOWN = 20


@click.command("tag")
@click.argument("targets", nargs=-1, required=True, metavar="ID|PATH...")
@click.option("--add", multiple=True, metavar="TAG")
@click.option("--remove", multiple=True, metavar="TAG")
@click.option("--set", "fields", multiple=True, metavar="FIELD=VALUE", help="No value unsets it.")
@common.json_option
@common.library_option
def tag(
    targets: tuple[str, ...],
    add: tuple[str, ...],
    remove: tuple[str, ...],
    fields: tuple[str, ...],
    as_json: bool,
    library: str | None,
) -> None:
    """Tag files, or give them metadata of your own."""
    from suchlike.user_files import shown

    if not all("=" in field for field in fields):
        raise click.UsageError("Write --set like 'shelf=B 12'.")
    pairs = (shown(field).split("=", 1) for field in fields)
    metadata = {name: value.strip() or None for name, value in pairs}

    async def work(opened: Library) -> list[api.ObjectDetails]:
        # All are looked up first, so that a mistyped path changes nothing.
        ids = [(await opened.object(target)).id for target in targets]
        unwanted = list(map(shown, remove))
        return [
            await opened.tag(id, *map(shown, add), remove=unwanted, metadata=metadata) for id in ids
        ]

    changed = common.with_library(common.load_settings(library), work)
    if as_json:
        for one in changed:
            common.print_json(one)
    else:
        rows = [[target, ", ".join(one.tags)] for target, one in zip(targets, changed, strict=True)]
        common.print_table(["File", "Tags"], rows)
        for name, value in metadata.items():
            common.note(f"Set {name} to {value}." if value else f"Unset {name}.")


@click.command("tags")
@common.json_option
@common.library_option
def tags(as_json: bool, library: str | None) -> None:
    """List the tags in use."""
    found = common.with_library(common.load_settings(library), lambda opened: opened.tags())
    if as_json:
        common.print_json(found)
    elif found:
        common.print_table(["Tag", ">Files"], [[one.name, f"{one.objects:,}"] for one in found])
    else:
        common.note("No file has a tag. `suchlike tag FILE --add TAG` sets one.")


@click.command("import")
@click.argument("table", type=click.Path(exists=True, dir_okay=False), metavar="TABLE.csv")
@common.encoding_option
@common.json_option
@common.library_option
def import_table(table: str, encoding: str, as_json: bool, library: str | None) -> None:
    """Set tags and metadata from a CSV file."""
    settings = common.load_settings(library)
    done = common.with_library(settings, lambda opened: opened.import_metadata(table, encoding))
    if as_json:
        common.print_json(done)
    else:
        fields = f" Fields: {', '.join(done.fields)}." if done.fields else ""
        click.echo(f"Updated {common.counted(done.objects, 'file')}.{fields}")
        for row in done.skipped[:SKIPPED_ROWS_SHOWN]:
            common.note(f"Skipped line {row.line}: {row.reason}")
        if more := done.skipped[SKIPPED_ROWS_SHOWN:]:
            common.note(f"--json lists {len(more):,} more.")
    if done.skipped:
        sys.exit(common.PARTLY_DONE if done.objects else common.FAILED)
