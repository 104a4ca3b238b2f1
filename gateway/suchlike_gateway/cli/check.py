"""`suchlike check` and `suchlike rebuild`."""

import sys
from typing import TYPE_CHECKING

import click

from suchlike_gateway.cli import common
from suchlike_gateway.cli.index import require_done, work_through

if TYPE_CHECKING:
    from suchlike.api.maintenance import Findings
    from suchlike.library import Library


@click.command("check")
@click.option("--repair", is_flag=True, help="Also put right what can be put right.")
@common.json_option
@common.library_option
def command(repair: bool, as_json: bool, library: str | None) -> None:
    """Verify all that the library stores."""
    from suchlike_gateway.cli.progress import follow, waiting

    async def work(opened: Library) -> Findings:
        with waiting("Checking"):
            findings = await opened.check(repair)
        if as_json:
            common.print_json(findings)
        else:
            _print_findings(findings, repair)
        if any(problem.repaired for problem in findings.problems):
            require_done(await follow(opened))
        return findings

    findings = common.with_library(common.load_settings(library), work)
    if not all(problem.repaired for problem in findings.problems):
        sys.exit(common.PARTLY_DONE if repair else common.FAILED)


@click.command("rebuild")
@common.json_option
@common.library_option
def rebuild(as_json: bool, library: str | None) -> None:
    """Refill the collections from the feature files."""
    from suchlike_gateway.cli.progress import waiting

    async def start(opened: Library) -> None:
        with waiting("Rebuilding"):
            await opened.rebuild()

    work_through(start, as_json, common.load_settings(library))


def _print_findings(findings: Findings, repair: bool) -> None:
    for problem in findings.problems:
        label = "Repaired" if problem.repaired else "Problem"
        click.echo(common.printable(f"{label}: {problem.subject}: {problem.fault}"))
    found = common.counted(len(findings.problems), "problem")
    if not findings.problems:
        click.echo("The library is sound.")
    elif repair:
        click.echo(f"Repaired {sum(one.repaired for one in findings.problems):,} of {found}.")
    else:
        click.echo(f"Found {found}. Try `suchlike check --repair`.")
