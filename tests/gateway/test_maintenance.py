"""Check, repair, rebuild, backup and restore, with the toy service."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from suchlike.store.edge import SEAL_ROWS
from tests import faults
from tests.support import eventually, settled

BLOB_DAMAGE = {
    "missing": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, path.stat().st_size - 1),
    "zeroed": lambda path: path.write_bytes(bytes(path.stat().st_size)),
    "one bit": lambda path: path.write_bytes((b := path.read_bytes())[:-1] + bytes([b[-1] ^ 1])),
}


def overwrite(folder, pattern, content):
    paths = [path for path in folder.rglob(pattern) if path.is_file()]
    assert paths
    for path in paths:
        path.write_bytes(content)


SHARD_DAMAGE = {
    "missing": shutil.rmtree,
    "garbage": lambda shard: overwrite(shard, "*", b"garbage"),
    "cut short": lambda shard: overwrite(shard, "*.dat", b""),
    "another version": lambda shard: overwrite(shard, "version.info", b"0.1.0"),
}


@pytest.fixture(scope="module")
def served(make_toys, tmp_path_factory):
    toys = make_toys(tmp_path_factory.mktemp("served"))
    for number in range(1, 5):
        toys.write(f"{number}.toy", *range(10 * number, 11 * number))
    with toys.serving(toys.folder) as toys.client:
        settled(toys.client)
        toys.upload = toys.client.upload(toys.write("../upload.toy", 77)).id
        toys.client.tag(toys.folder / "1.toy", "kept", metadata={"shelf": 7})
        toys.before = faults.contents(toys.client)
        yield toys


@pytest.fixture
def site(served):
    """Each test leaves the library sound, and as it was."""
    served.extracted()
    yield served
    assert faults.contents(served.client) == served.before
    assert served.client.check().problems == []


def found(client, repair=False):
    return {one.subject: (one.fault, one.repaired) for one in client.check(repair).problems}


def end_store_owner(toys):
    """So that shards are opened again."""
    for pid in faults.children(toys.client.process.pid):
        if Path(f"/proc/{pid}/cmdline").read_bytes().endswith(b"query\0"):
            os.kill(pid, signal.SIGKILL)
            eventually(lambda pid=pid: pid not in faults.children(toys.client.process.pid))


@pytest.mark.parametrize("kind", ["features", "previews"])
@pytest.mark.parametrize("damage", BLOB_DAMAGE)
def test_a_damaged_blob_is_made_again_from_its_original_alone(site, kind, damage):
    BLOB_DAMAGE[damage](site.library / f"blobs/{kind}/0/1.safetensors")
    ((subject, (fault, repaired)),) = found(site.client).items()
    assert (subject, repaired) == (str(site.folder / "1.toy"), False)
    assert ("missing" if damage == "missing" else "damaged") in fault
    assert found(site.client, repair=True) == {subject: (fault, True)}
    settled(site.client)
    assert site.extracted() == {"value": 1, "neural": 1}


@pytest.mark.parametrize("damage", SHARD_DAMAGE)
def test_a_damaged_collection_is_refilled_without_extraction(site, damage):
    end_store_owner(site)
    SHARD_DAMAGE[damage](site.library / "collections/toy/value-v1")
    assert list(found(site.client)) == ["the toy collection value"]
    assert found(site.client, repair=True)["the toy collection value"][1]
    settled(site.client)
    assert not site.extracted()


def test_a_rebuild_needs_no_collection_and_only_the_originals_of_lost_feature_files(site):
    end_store_owner(site)
    overwrite(site.library / "collections", "*.json", b"{}")
    (site.library / "blobs/features/0/2.safetensors").unlink()
    assert site.json("rebuild")["objects"] == {"toy": 5}
    assert site.extracted() == {"value": 2, "neural": 2}


def test_an_object_whose_original_is_away_stays_and_is_mended_when_it_is_back(site):
    site.folder.rename(away := site.folder.with_name("away"))
    (site.library / "blobs/previews/0/1.safetensors").unlink()
    assert "out of reach" in site.run("check", "--repair", status=3).stdout
    site.client.rebuild()
    assert site.client.search(text="10").results[0].name == "1.toy"
    away.rename(site.folder)
    site.client.index(site.folder)


def test_an_upload_is_verified_and_never_deleted(site):
    blobs, path = site.library / "blobs", f"upload:{site.upload}/upload.toy"
    (blobs / "uploads" / site.upload).write_text("TOY 78")
    (blobs / "uploads/stray").write_text("TOY 5")
    (blobs / "features/0/999.safetensors").touch()
    problems = found(site.client, repair=True)
    assert problems.pop(path) == ("The upload is damaged. Upload the file again.", False)
    assert list(problems) == ["uploads/stray", "features/0/999.safetensors"]
    assert (blobs / "trash/stray").read_text() == "TOY 5"
    (blobs / "trash" / site.upload).write_text("TOY 77")
    assert site.json("check", status=1)["problems"][0]["subject"] == path
    assert found(site.client, repair=True)[path][1]


def test_forgetting_leaves_no_vector_preview_or_feature_file(site):
    before = sorted(faults.stored_blobs(site.library))
    id = site.client.upload(site.write("../brief.toy", 5, 6)).id
    settled(site.client)
    site.client.delete(id)
    assert sorted(faults.stored_blobs(site.library)) == before
    assert found(site.client) == {}, "a check finds points that have no object"


def test_forgetting_reaches_sealed_shards_and_a_rebuild_leaves_no_byte(toys):
    def traces():
        files = (path for path in toys.library.rglob("*") if path.is_file())
        marks = np.float32(12345.678).tobytes(), b"my secret"
        return {path.name for path in files if any(map(path.read_bytes().__contains__, marks))}

    private = toys.write("private.toy", *[12345.678] * 3)
    toys.write("long.toy", *range(SEAL_ROWS - 3))
    with toys.serving() as client:
        toys.run("index", toys.folder, "--category", "value")
        client.tag(private, "my secret")
        client.check(repair=True)  # It waits for the shard's index.
        assert "values.npy" in traces()
        client.forget(private)
        assert [hit.name for hit in client.search(text="12345.678").results] == ["long.toy"]
        assert found(client) == {}
        assert not any(name.endswith((".npy", ".safetensors")) for name in traces())
        client.rebuild()
    assert traces() == set()


def test_a_backup_made_while_serving_needs_no_collections(site, make_toys, tmp_path):
    restored = make_toys(tmp_path)
    restored.library.mkdir()
    with closing(sqlite3.connect(site.library / "catalogue.sqlite")) as db:
        db.execute("VACUUM INTO ?", [str(restored.library / "catalogue.sqlite")])
    later = site.client.upload(site.write("../later.toy", 9)).id
    settled(site.client)
    shutil.copytree(site.library / "blobs", restored.library / "blobs")
    site.client.delete(later)
    with restored.serving() as client:
        assert faults.contents(client) == site.before
        assert all(repaired for _, repaired in found(client, repair=True).values())
    assert not restored.extracted()
    assert (restored.library / "blobs/trash" / later).read_text() == "TOY 9"


def test_a_copy_of_the_folder_is_a_backup_and_an_older_catalogue_is_reconciled(toys):
    toys.write("a.toy", 1)
    toys.run("index", toys.folder, "--category", "centred")
    backup = toys.library.with_name("backup")
    subprocess.run(["cp", "-a", toys.library, backup], check=True)
    assert toys.run("check", "--library", backup).stdout == "The library is sound.\n"
    toys.write("b.toy", 2)
    toys.run("index", toys.folder, "--category", "centred")
    shutil.copy(backup / "catalogue.sqlite", toys.library)
    with toys.serving() as client:
        assert "the library lacks: 1" in found(client, repair=True)["the toy collections"][0]
        client.train("centred")
        settled(client)
        shutil.rmtree(toys.library / "blobs/trained")
        assert [repaired for _, repaired in found(client, repair=True).values()] == [True]
        settled(client)
        assert (found(client), client.search(text="1", categories=["centred"]).results[0].name) == (
            {},
            "a.toy",
        )


def test_nothing_is_repaired_from_a_damaged_catalogue(served, make_toys, tmp_path):
    copy = make_toys(tmp_path)
    shutil.copytree(served.library / "blobs", copy.library / "blobs")
    with closing(sqlite3.connect(served.library / "catalogue.sqlite")) as db:
        db.execute("VACUUM INTO ?", [str(catalogue := copy.library / "catalogue.sqlite")])
    with closing(sqlite3.connect(catalogue)) as db:
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'objects'").fetchone()
    with catalogue.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    said = copy.run("check", "--repair", status=3).stdout
    assert "catalogue.sqlite: Restore it from a backup" in said
    assert len(faults.stored_blobs(copy.library)) == 10
