"""`suchlike show`."""

import click

from suchlike_gateway.cli import common


@click.command("show")
@click.argument("target", metavar="ID|PATH")
@common.json_option
@common.library_option
def command(target: str, as_json: bool, library: str | None) -> None:
    """Show one object: paths, metadata and segments."""
    found = common.with_library(common.load_settings(library), lambda opened: opened.object(target))
    if as_json:
        return common.print_json(found)
    rows: list[list[object]] = [["id", found.id], ["type", found.media_type]]
    rows += [["path", path] for path in found.paths]
    rows += [["tags", ", ".join(found.tags)]] if found.tags else []
    rows += [["class", f"{one.name}: {one.description}"] for one in found.classes]
    rows += [[field, value] for field, value in found.metadata.items()]
    common.print_table(["", ""], [*rows, ["categories", ", ".join(found.categories)]])
    if found.segments[-1].end:
        click.echo()
        spans = [
            [part.id, common.clock(part.start), common.clock(part.end)] for part in found.segments
        ]
        common.print_table(["Segment", ">Start", ">End"], spans)
    return None
