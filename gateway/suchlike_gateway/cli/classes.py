"""`suchlike classes`."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

from suchlike_gateway.cli import common

if TYPE_CHECKING:
    from suchlike.api.classes import NewClass

SAMPLER = "suchlike_model3d.classes.sampling"
"""Runs in a process of its own, here: a user's code is never given to a gateway or a service."""
USUAL_SAMPLES, MOST_SAMPLES = 50, 200


@click.group("classes")
def command() -> None:
    """Find and tag kinds of 3D model that code describes."""


@command.command("list")
@common.json_option
@common.library_option
def list_classes(as_json: bool, library: str | None) -> None:
    """List the classes, and how many models have each one's tag."""
    found = common.with_library(common.load_settings(library), lambda opened: opened.classes())
    if as_json:
        return common.print_json(found)
    rows = [
        [one.name, "yes" if one.built_in else "no", one.samples, one.members, one.description]
        for one in found
    ]
    return common.print_table(["Class", "Built in", ">Samples", ">Members", "Description"], rows)


@command.command("add")
@click.argument("name")
@click.argument("source", required=False)
@click.option("--description", help="In place of the generator's docstring.")
@click.option(
    "--samples",
    type=click.IntRange(1, MOST_SAMPLES),
    help=f"How many to draw: {USUAL_SAMPLES} of a generator, or up to {MOST_SAMPLES} of a folder.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Another draws other samples.")
@click.option("--category", multiple=True, metavar="NAME", help="Train only this.")
@click.option(
    "--sheet",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save the contact sheet here as a PNG, instead of opening it.",
)
@click.option("--dry-run", is_flag=True, help="Only make the contact sheet.")
@common.json_option
@common.library_option
def add(
    name: str,
    source: str | None,
    description: str | None,
    samples: int | None,
    seed: int,
    category: tuple[str, ...],
    sheet: Path | None,
    dry_run: bool,
    as_json: bool,
    library: str | None,
) -> None:
    """Train the class NAME and tag its members.

    SOURCE is a Python file with a generator (FILE.py or FILE.py:FUNCTION), a folder of example
    meshes, or a built-in class. Without it, the built-in class NAME is restored.
    """
    from suchlike.api.classes import NewClass
    from suchlike.user_files import shown

    settings = common.load_settings(library)
    new = NewClass()
    if source or dry_run:
        count = samples or (MOST_SAMPLES if os.path.isdir(source or name) else USUAL_SAMPLES)
        new, picture = _sampled(source or name, count, seed, settings.patience)
        _show(picture, sheet)
    elif description or samples or seed or category or sheet:
        raise click.UsageError("These options need a SOURCE to draw samples from.")
    if dry_run:
        return
    new.description, new.categories = shown(description or new.description), list(category)
    if new.meshes:
        common.note(f"Training on {common.counted(len(new.meshes), 'sample')}.")
    added = common.with_library(settings, lambda opened: opened.add_class(shown(name), new))
    if as_json:
        common.print_json(added)
    else:
        tagged = common.counted(added.members, "model")
        click.echo(common.printable(f"Added the class {added.name}, and tagged {tagged}."))


@command.command("remove")
@click.argument("name")
@common.library_option
def remove(name: str, library: str | None) -> None:
    """Remove a class, and the tags that it gave."""
    from suchlike.user_files import shown

    settings = common.load_settings(library)
    common.with_library(settings, lambda opened: opened.remove_class(shown(name)))
    common.note(f"Removed the class {name} and its tags.")


def _sampled(source: str, count: int, seed: int, patience: float) -> tuple[NewClass, bytes]:
    """The samples, and their contact sheet."""
    import subprocess
    import tempfile

    from suchlike.api.classes import NewClass

    with tempfile.TemporaryDirectory(prefix="suchlike-") as name:
        folder = Path(name)
        arguments = map(str, (source, folder, count, seed, patience))
        sampler = [sys.executable, "-P", "-m", SAMPLER, *arguments]
        # What a generator prints must not mix with --json.
        with subprocess.Popen(sampler, stdout=sys.stderr) as process:
            import_module("suchlike_gateway.gateway")  # Slow, and needed next.
        if (fault := folder / "fault.txt").exists():
            raise click.ClickException(common.printable(fault.read_text("utf-8")))
        if process.returncode:
            raise click.ClickException(f"Sampling ended with status {process.returncode}.")
        meshes = [path.read_bytes() for path in sorted(folder.glob("mesh-*"))]
        description = (folder / "description.txt").read_text("utf-8")
        return NewClass(meshes, description), (folder / "sheet.png").read_bytes()


def _show(picture: bytes, chosen: Path | None) -> None:
    import platformdirs

    path = chosen or platformdirs.user_cache_path("suchlike", ensure_exists=True) / "samples.png"
    try:
        path.write_bytes(picture)
    except OSError as error:
        raise click.FileError(str(path), error.strerror) from None
    common.note(f"Contact sheet: {path}")
    if not chosen and sys.stderr.isatty():
        click.launch(str(path))
