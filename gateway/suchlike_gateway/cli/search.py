"""`suchlike search`."""

import os
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from suchlike_gateway.cli import common

if TYPE_CHECKING:
    from suchlike import api
    from suchlike.library import Library

FILE = click.Path(exists=True, dir_okay=False)
TERM_OPTIONS = ("text", "sketch", "hum", "class_name", "like")


@click.command("search")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--text", multiple=True, help="Words that describe what you look for.")
@click.option("--sketch", type=FILE, multiple=True, help="A drawing, in lines or in colour.")
@click.option("--hum", type=FILE, multiple=True, help="A hummed, sung or whistled tune.")
@click.option("--class", "class_name", multiple=True, metavar="NAME", help="3D models of a class.")
@click.option("--like", multiple=True, metavar="ID|PATH", help="More like this indexed one.")
@click.option("--unlike", multiple=True, metavar="ID|PATH", help="Less like this indexed one.")
@click.option("--query", type=click.File("rb"), help="A whole query, as the API takes it.")
@click.option("--category", multiple=True, metavar="NAME[=WEIGHT]", help="Compare by this only.")
@click.option("--type", "media_types", multiple=True, help="image, audio, video or model3d.")
@common.where_option
@click.option("--limit", type=click.IntRange(1, 2000), help="How many results.  [10; 50 as JSON]")
@click.option("--stream", is_flag=True, help="Print JSON messages as results arrive.")
@common.json_option
@common.library_option
def command(
    files: tuple[str, ...],
    query: BinaryIO | None,
    category: tuple[str, ...],
    limit: int | None,
    stream: bool,
    as_json: bool,
    library: str | None,
    **options: Any,
) -> None:
    """Find files by a picture, a sound, a clip, a mesh or words.

    What fits all the terms given comes first.
    """
    import msgspec

    from suchlike import api
    from suchlike.errors import BadRequest

    for file in files:
        if os.path.isdir(file):
            raise click.UsageError(f"{file!r} is a folder. To search in it: --where folder=PATH")
        if not os.path.exists(file):
            raise click.UsageError(f"There is no file {file!r}. To search for words, use --text.")
    if files and query:
        raise click.UsageError("Give FILE or --query, not both.")
    if not (files or query or any(options[name] for name in TERM_OPTIONS)):
        raise click.UsageError(
            "Give a FILE, --text, --sketch, --hum, --class or --like to search with."
        )
    try:
        whole = (
            msgspec.json.decode(query.read().decode("utf-8-sig"), type=api.Query) if query else None
        )
        options["categories"] = api.parse_categories(category)
        options["where"] = [api.Condition.parse(text) for text in options["where"]]
    except (BadRequest, ValueError, msgspec.DecodeError) as error:
        raise click.UsageError(str(error)) from None
    options["limit"] = limit or (None if as_json or whole else 10)
    settings = common.load_settings(library)

    async def follow(opened: Library) -> None:
        async with opened.stream(whole or files, **options) as messages:
            async for message in messages:
                common.print_json(message)

    async def search(opened: Library) -> tuple[api.SearchReply, bool]:
        reply = await opened.search(whole or files, **options)
        return reply, not (reply.results or (await opened.objects(limit=1)).results)

    if stream:
        return common.with_library(settings, follow, searching=True)
    reply, is_empty = common.with_library(settings, search, searching=True)
    if as_json:
        common.print_json(reply)
    elif reply.results:
        headings = ["Name", ">Score", "Match", "Moment", "Type", "Folder"]
        common.print_table(headings, [_row(hit) for hit in reply.results])
    elif not reply.missing:
        common.note(common.EMPTY_LIBRARY if is_empty else "Nothing matches.")
    if not (is_empty or reply.missing):
        for kind in _unanswered(reply, whole):
            common.note(f"The {kind} term was not used: none of the media searched can answer it.")
    if reply.missing and not reply.results:
        raise click.ClickException(f"No answer from the service for {', '.join(reply.missing)}.")
    if reply.missing:
        common.note(f"The results are partial: no answer for {', '.join(reply.missing)}.")
    return None


def _unanswered(reply: api.SearchReply, whole: api.Query | None) -> list[str]:
    """The types of the terms that no category took. Names can always answer words."""
    for component in whole.components if whole else ():
        later = (term for step in component.then for term in step.terms)
        if any(term.weight == 0 for term in (*component.terms, *later)):
            return []  # Such a term has no categories either.
    pairs = zip(reply.terms, reply.weights, strict=True)
    return sorted({kind for kind, categories in pairs if not categories} - {"text"})


def _row(hit: api.Hit) -> list[str]:
    best = hit.segments[0]
    moment = common.clock(best.at) if best.end else ""
    if hit.media_type == "video":
        moment += f" (shot {common.clock(best.start)} to {common.clock(best.end)})"
    moment += "".join(f", then {common.clock(step.at)}" for step in best.then)
    folder = os.path.dirname(hit.paths[0]) if os.path.isabs(hit.paths[0]) else "uploaded"
    if len(hit.paths) > 1:
        folder += f" and {len(hit.paths) - 1} more"
    match = "same" if hit.verified else "similar"
    return [hit.name, f"{hit.score:.2f}", match, moment, hit.media_type, folder]
