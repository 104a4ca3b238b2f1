"""The list as files come and go, by command and by client."""

import shutil
from pathlib import Path

import pytest
from PIL import ImageOps

from suchlike.errors import BadRequest
from tests import servers
from tests.image.pictures import clutter
from tests.support import Product


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for name, scale in (("large", 1), ("medium", 0.7), ("small", 0.5)):
        ImageOps.scale(clutter(1), scale).save(folder / f"{name}.png")
    clutter(2).save(folder / "twin.png")
    shutil.copy(folder / "twin.png", folder / "twin (1).png")
    clutter(3).save(folder / "linked.png")
    (folder / "hard link.png").hardlink_to(folder / "linked.png")
    return folder


def names(found):
    paths = ([path for each in group.objects for path in each.paths] for group in found.groups)
    return sorted([Path(path).stem for path in group] for group in paths)


def test_remembers_its_verdicts_but_names_only_files_that_are_there(tmp_path, folder):
    with servers.postgres() as url:
        product = Product(tmp_path / "library", services="image", workers=1, database_url=url)
        product.run("index", folder, "--category", "copy")
        with product.serving() as client:
            hurried = client.duplicates(wait=0)
            assert (names(hurried), hurried.pending) == ([["twin", "twin (1)"]], 5)
            everything = [["large", "medium", "small"], ["twin", "twin (1)"]]
            assert names(client.duplicates()) == everything
            hurried = client.duplicates(wait=0)
            assert (names(hurried), hurried.pending) == (everything, 0)
            with pytest.raises(BadRequest, match="photo"):
                client.duplicates(["photo"])

            (folder / "large.png").unlink()
            clutter(4).save(folder / "twin.png")
            assert names(client.duplicates()) == [["medium", "small"]]


def test_the_command_says_what_it_left_out_and_deletes_nothing(tmp_path, folder):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    product = Product(tmp_path / "library", services="image", workers=1)
    product.run("index", folder, "--category", "edge")
    assert "Left out: 5 files" in product.run("duplicates").stderr

    product.run("index", folder, "--category", "copy")
    *lines, summary = filter(None, product.run("duplicates").stdout.splitlines())
    assert sorted((line.split()[0], Path(line.split("  ")[-1]).stem) for line in lines) == [
        ("best", "large"),
        ("best", "twin"),
        ("identical", "twin (1)"),
        ("smaller", "medium"),
        ("smaller", "small"),
    ]
    assert summary.startswith("2 groups. Besides the best of each: 3 files")
    assert before == {path: path.read_bytes() for path in folder.iterdir()}
