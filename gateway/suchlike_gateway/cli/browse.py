"""`suchlike list`."""

import click

from suchlike_gateway.cli import common


@click.command("list")
@click.option("--type", "media_types", multiple=True, help="image, audio, video or model3d.")
@common.where_option
@click.option("--limit", type=click.IntRange(1, 2000), default=100, show_default=True)
@click.option("--after", metavar="NEXT", help="Go on where an earlier page ended.")
@common.json_option
@common.library_option
def command(
    media_types: tuple[str, ...],
    where: list[str],
    limit: int,
    after: str | None,
    as_json: bool,
    library: str | None,
) -> None:
    """List the files that pass some filters."""
    page = common.with_library(
        common.load_settings(library),
        lambda opened: opened.objects(
            limit=limit, after=after, media_types=media_types, where=where
        ),
    )
    if as_json:
        common.print_json(page)
    elif page.results:
        rows = [
            [path, one.media_type, ", ".join(one.tags)]
            for one in page.results
            for path in one.paths
        ]
        common.print_table(["Path", "Type", "Tags"], rows)
        if page.next:
            common.note(f"There are more: add --after {page.next}.")
    else:
        common.note("Nothing matches.")
