"""python -m tests.benchmarks DATA [SUITE[.PART]]..."""

import importlib
import inspect
import os
import pkgutil
import signal
import sys
import traceback
from pathlib import Path

import click
import platformdirs
from threadpoolctl import threadpool_limits

from tests.benchmarks import page, suites
from tests.benchmarks.bench import Bench

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)
BUSY_LOAD = 2
"""Runnable processes a core."""


def choose(names):
    """The parts to run, as (suite's name, suite, part). Only their suites are imported."""
    known = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    chosen = []
    for name in names or known:
        suite_name, _, part_name = name.partition(".")
        if suite_name not in known:
            raise click.UsageError(f"No suite is called {suite_name}. Try {', '.join(known)}.")
        suite = importlib.import_module(f"{suites.__name__}.{suite_name}")
        parts = {part.__name__: part for part in suite.PARTS}
        if part_name and part_name not in parts:
            raise click.UsageError(f"{suite_name} has the parts {', '.join(parts)}.")
        wanted = [parts[part_name]] if part_name else parts.values()
        chosen += [(suite_name, suite, part) for part in wanted]
    return chosen


def introduce(level, documented):
    """A docstring's first line is a heading, and the rest is the method."""
    title, _, method = inspect.getdoc(documented).partition("\n")
    return f"{'#' * level} {title.rstrip('.')}\n{method}".strip()


def caveats(quick):
    if quick:
        yield "Quick mode: a small sample of the tuning data."
    if os.getloadavg()[0] > BUSY_LOAD * len(os.sched_getaffinity(0)):
        yield "The machine was busy with other work, which lengthens any wall times and latencies."


@click.command()
@click.argument("data", type=FOLDER)
@click.argument("names", nargs=-1, metavar="[SUITE[.PART]]...")
@click.option("--quick", is_flag=True, help="Small samples of the tuning splits.")
@click.option("--fresh", is_flag=True, help="Index again, instead of using kept libraries.")
@click.option(
    "--page",
    "page_file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A Markdown file in which to replace the sections that ran.",
)
@click.option("--debs", type=FOLDER, help="Debian's music packages, to save fetching them.")
@click.option(
    "--cache",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=platformdirs.user_cache_path("suchlike-benchmarks"),
    show_default=True,
    help="Where unpacked data, queries and libraries are kept.",
)
def main(data, names, quick, fresh, page_file, debs, cache):
    """Measures Suchlike on the labelled data in DATA, with its generators in DATA/../tools."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers are stopped
    bench, failed = Bench(data, cache, debs, quick, fresh), []
    for suite_name, suite, part in choose(names):
        key = f"{suite_name}.{part.__name__}"
        click.echo(f"{introduce(3, part)}\n")
        bench.reported.clear()
        try:
            with threadpool_limits(1):  # idle BLAS threads would add to a peer's CPU time
                part(bench)
        except Exception:
            traceback.print_exc()
            failed.append(key)
            continue
        if page_file:
            section = "\n\n".join([introduce(3, part), *bench.reported, *caveats(quick)])
            page.update(page_file, {suite_name: introduce(2, suite), key: section})
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


main()
