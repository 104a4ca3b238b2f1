"""`suchlike eval`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from suchlike_gateway.cli import common

if TYPE_CHECKING:
    from suchlike.library import Library
    from suchlike_gateway.evaluation.results import Evaluation


CLASSES_SHOWN = 20
SKIPPED_SHOWN = 10


@click.command("eval")
@click.argument("truth", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--limit",
    type=click.IntRange(1, 2000),
    default=1000,
    show_default=True,
    help="How many results of each query are judged.",
)
@click.option("--category", multiple=True, metavar="NAME[=WEIGHT]", help="Compare by this only.")
@click.option("--tune", is_flag=True, help="Fit weights on half the queries; report on the rest.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    help="The HTML report.  [default: TRUTH-report.html, in this folder]",
)
@common.encoding_option
@common.json_option
@common.library_option
def command(
    truth: Path,
    limit: int,
    category: tuple[str, ...],
    tune: bool,
    report: Path | None,
    encoding: str,
    as_json: bool,
    library: str | None,
) -> None:
    """Measure and tune searches on your own labels.

    TRUTH is a CSV file with the columns query,relevant[,grade][,type] or file,label, or a
    Princeton .cla file. Paths are absolute or relative to it.
    """
    from suchlike import api
    from suchlike.errors import BadRequest
    from suchlike.user_files import shown
    from suchlike_gateway.evaluation.report import render
    from suchlike_gateway.evaluation.run import evaluate
    from suchlike_gateway.evaluation.truth import read_truth

    try:
        named = api.parse_categories(category)
    except BadRequest as error:
        raise click.UsageError(str(error)) from None
    target = (report or Path(f"{truth.stem}-report.html")).absolute()
    if report and (report.suffix.lower() not in (".html", ".htm") or not target.parent.is_dir()):
        raise click.UsageError("--report takes a .html file in a folder that exists.")

    async def work(opened: Library) -> tuple[Evaluation, bytes]:
        known = read_truth(truth, encoding)
        evaluation = await evaluate(
            opened, known, limit=limit, named=named, tune=tune, track=_track
        )
        return evaluation, await render(opened, evaluation, shown(truth.name))

    evaluation, page = common.with_library(common.load_settings(library), work)
    if as_json:
        common.print_json(evaluation.as_json() | {"report": shown(target)})
    else:
        _print(evaluation)
    for note in evaluation.notes:
        common.note(note)
    for failure in evaluation.skipped[:SKIPPED_SHOWN]:
        common.note(f"Left out {failure.path}: {failure.reason}")
    if len(evaluation.skipped) > SKIPPED_SHOWN:
        common.note(f"The report lists all {len(evaluation.skipped):,} that were left out.")
    try:
        target.write_bytes(page)
    except OSError as error:
        raise click.ClickException(f"Cannot write the report: {error}. Try --report.") from None
    common.note(f"The report is in {shown(target)}")
    if evaluation.skipped:
        sys.exit(common.PARTLY_DONE)


def _track[T](items: Sequence[T], title: str) -> Iterator[T]:
    with click.progressbar(items, label=title, show_pos=True, file=sys.stderr) as tracked:
        yield from tracked


def _print(evaluation: Evaluation) -> None:
    from suchlike_gateway.evaluation.results import HEADINGS, LEGEND, cells

    for title, table in evaluation.tables().items():
        rows = [[name, *cells(figures)] for name, figures in table.items()]
        shown = rows[:CLASSES_SHOWN] if title == "Class" else rows
        common.print_table([title, *(f">{heading}" for heading in HEADINGS.values())], shown)
        more = len(rows) - len(shown)
        click.echo(f"The report has {more:,} more, which did better.\n" if more else "")
    click.echo(LEGEND)
    if evaluation.tuning:
        click.echo("\n" + "\n\n".join(evaluation.advice(evaluation.tuning)))
