"""Following changes in place, and what survives them."""

import builtins
import os
import random
import shutil
import threading

import pytest
import sqlalchemy as sa

from suchlike_gateway.catalogue import paths, scans
from suchlike_gateway.catalogue.schema import tables
from suchlike_gateway.ingest.changes import scan_changes, with_accompanied
from suchlike_gateway.ingest.scan import scan_source
from suchlike_gateway.ingest.walk import Walk, names_in
from tests.support import eventually, settled

SIDECARS = {b".mkv": (b".srt",)}
NAMES = ["a.mkv", "a.en.srt", "b.mkv", "sub", "sub/a.mkv", "sub/deep/c.mkv", "other/d.mkv"]


class Source:
    def __init__(self, db, folder):
        self.db, self.root = db, bytes(folder)

    def whole(self):
        walk = Walk(
            self.root, b"/library", scans.known_under(self.db, self.root), threading.Event()
        )
        return scan_source(walk, scans.drives_under(self.db, self.root), SIDECARS)

    def part(self, *changed):
        places = with_accompanied(set(map(bytes, changed)), SIDECARS, names_in)
        around = scans.around(self.db, self.root, places)
        walk = Walk(self.root, b"/library", around.forgotten, threading.Event())
        return scan_changes(walk, around, SIDECARS)

    def record(self):
        scans.record_scans(self.db, [self.whole()], "", False)


@pytest.fixture
def source(tmp_path):
    with sa.create_engine("sqlite://").begin() as db:
        tables.create_all(db)
        yield Source(db, tmp_path)


def change(path, chance):
    """Returns the paths that a watcher would name."""
    made = [folder for folder in path.parents if not folder.exists()]
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists() and chance.random() < 0.5:
        path.unlink()
    elif not any(folder.is_file() for folder in path.parents):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x" * chance.randrange(10_000))
    return [path, *made]


def test_a_scan_of_the_changes_finds_what_a_whole_one_does(source, tmp_path):
    chance, answered = random.Random(1), 0
    source.record()
    for turn in range(150):
        changed = [p for name in chance.sample(NAMES, 2) for p in change(tmp_path / name, chance)]
        if part := source.part(*changed):
            whole, answered = source.whole(), answered + 1
            assert (sorted(part.changed), sorted(part.gone)) == (sorted(whole.changed), whole.gone)
        source.record()
        if turn == 120 and (tmp_path / "other/d.mkv").exists():
            paths.forget_paths(source.db, [[bytes(tmp_path / "other")]])
    assert answered > 100


def test_only_the_changed_place_is_looked_at_and_no_scan_reads_content(
    source, tmp_path, monkeypatch
):
    for name in ("a.mkv", "b.mkv"):
        (tmp_path / name).touch()
    source.record()
    for name in ("a.mkv", "b.mkv"):
        (tmp_path / name).write_text("new")
    with monkeypatch.context() as patch:
        patch.delattr(builtins, "open")
        assert [one.path for one in source.part(tmp_path / "a.mkv").changed] == [
            bytes(tmp_path / "a.mkv")
        ]
        assert len(source.whole().changed) == 2


def test_the_last_file_of_a_source_or_a_new_link_takes_a_whole_scan(source, tmp_path):
    (tmp_path / "a.mkv").touch()
    source.record()
    (tmp_path / "a.mkv").unlink()
    (tmp_path / "link").symlink_to(os.devnull)
    assert (source.part(tmp_path / "a.mkv"), source.part(tmp_path / "link")) == (None, None)


def test_tags_survive_moves_a_change_of_case_and_edits_under_a_watcher(toys):
    def tags_once_at(path, segments):
        def arrived():
            found = [one for one in client.objects().results if one.paths == [str(path)]]
            return found and found[0].metadata["duration"] == segments and found[0]

        return eventually(arrived).tags

    path = toys.write("sub/a.toy", 1)
    toys.write("stays.toy", 2)
    with toys.serving(toys.folder) as client:
        settled(client)
        client.tag(path, "mine")
        toys.extracted()
        path = path.parent.rename(toys.folder / "moved") / path.name
        assert tags_once_at(path, 1) == ["mine"]
        path = path.rename(path.with_name("A.TOY"))
        assert tags_once_at(path, 1) == ["mine"]
        assert not toys.extracted()
        path.write_text("")  # As an editor leaves it in mid-save.
        eventually(lambda: client.status().failed)
        toys.write("moved/.saving", 1, 5).replace(path)
        assert tags_once_at(path, 2) == ["mine"]
        path.unlink()
        eventually(lambda: client.status().objects == {"toy": 1})


def test_renumbered_files_keep_their_own_tags_and_an_edit_moved_into_place_inherits(toys):
    def tags():
        client.index(toys.folder)
        settled(client)
        return {one.name: one.tags for one in client.objects().results}

    for number in (1, 2, 3):
        toys.write(f"{number}.toy", 10**number)
    with toys.serving() as client:
        toys.run("index", toys.folder)
        for number in (1, 3):
            client.tag(toys.folder / f"{number}.toy", f"was {number}")
        for old, new in ((3, 4), (2, 3), (1, 2), (4, 1)):
            (toys.folder / f"{old}.toy").rename(toys.folder / f"{new}.toy")
        edited = toys.write("edited.toy", 5)
        expected = {"1.toy": ["was 3"], "2.toy": ["was 1"], "3.toy": []}
        assert tags() == expected | {"edited.toy": []}
        edited.replace(toys.folder / "1.toy")
        assert tags() == expected
