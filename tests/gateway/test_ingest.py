"""Indexing through the command line, with the toy service."""

import os
import shutil
import sqlite3
from contextlib import nullcontext

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from suchlike_gateway.catalogue import migrate
from suchlike_gateway.catalogue.schema import REVISION, FileState, tables
from tests import servers
from tests.support import eventually, settled


def names(reply):
    return [hit["name"] for hit in reply["results"]]


def blobs(toys):
    return sorted(path.name for path in (toys.library / "blobs").glob("*/**/*") if path.is_file())


def collections(toys):
    return sorted(path.name for path in (toys.library / "collections/toy").glob("*-v*"))


@pytest.fixture
def indexed(toys):
    toys.write("a.toy", 10, 20)
    toys.write("sub/b.toy", 300)
    assert toys.json("index", toys.folder)["objects"] == {"toy": 2}
    assert toys.extracted() == {"value": 3, "neural": 3}
    return toys


def test_unchanged_moved_and_copied_files_cost_no_extraction(indexed):
    before = indexed.json("show", indexed.folder / "a.toy")
    indexed.run("index", indexed.folder)
    (indexed.folder / "a.toy").rename(indexed.folder / "sub/moved.toy")
    shutil.copy(indexed.folder / "sub/moved.toy", indexed.folder / "COPY.TOY")
    indexed.run("index", indexed.folder)
    assert not indexed.extracted()
    paths = indexed.json("show", before["id"])["paths"]
    assert paths == [str(indexed.folder / name) for name in ("COPY.TOY", "sub/moved.toy")]


def test_an_added_feature_is_extracted_alone(indexed):
    indexed.environment["TOY_ADDED"] = "1"
    indexed.run("index", indexed.folder)
    assert indexed.extracted() == {"added": 3}
    for category in ("added", "value"):
        assert names(indexed.json("search", "--text", 299, "--category", category))[0] == "b.toy"


def test_a_changed_feature_replaces_its_collection(indexed):
    indexed.environment["TOY_VALUE_VERSION"] = "2"
    assert (
        "suchlike index"
        in indexed.run("search", "--text", 1, "--category", "value", status=1).stderr
    )
    indexed.run("index", indexed.folder)
    assert indexed.extracted() == {"value": 3}
    assert collections(indexed) == ["neural-v1", "value-v2"]


def test_a_changed_segmenter_redoes_the_object(indexed):
    indexed.environment["TOY_VERSION"] = "2"
    indexed.run("index", indexed.folder)
    assert indexed.extracted() == {"value": 2, "neural": 2}
    best = indexed.json("search", "--text", 20)["results"][0]
    assert (len(best["segments"]), best["score"] < 0.5) == (1, True)


def test_profiles_add_to_a_library_and_are_remembered(toys):
    toys.write("a.toy", 17)
    toys.run("index", toys.folder, "--category", "digit")
    assert toys.extracted() == {"last_digit": 1}
    assert names(toys.json("search", "--text", 27)) == ["a.toy"]
    toys.run("index", toys.folder, "--profile", "full")
    assert toys.extracted() == {"value": 1, "neural": 1, "centred": 1}
    toys.write("b.toy", 1)
    toys.run("index", toys.folder)
    assert len(toys.extracted()) == 4
    assert (
        "There are: centred" in toys.run("index", toys.folder, "--category", "x", status=1).stderr
    )


def test_training_extracts_its_category_again(indexed):
    indexed.run("index", indexed.folder, "--category", "centred")
    indexed.extracted()
    indexed.run("train", "centred")
    assert indexed.extracted() == {"centred": 3}
    best = indexed.json("search", "--text", 300, "--category", "centred")["results"][0]
    assert (best["name"], best["scores"]) == ("b.toy", {"centred": 1})
    assert "centred-v1" not in collections(indexed)


def test_a_missing_model_holds_up_nothing_and_needs_no_original_later(toys):
    path = toys.write("a.toy", 1)
    toys.environment["TOY_NO_MODEL"] = "1"
    status = toys.json("index", toys.folder)
    assert status["postponed"] == [{"reason": "The toy model is missing.", "objects": 1}]
    assert names(toys.json("search", path)) == ["a.toy"]
    del toys.environment["TOY_NO_MODEL"]
    toys.extracted()
    path.unlink()
    status = toys.json("index", toys.folder, status=3)
    assert (status["offline"], status["postponed"]) == ([str(toys.folder)], [])
    assert toys.extracted() == {"neural": 1}


def test_a_bad_file_fails_alone_and_is_not_retried_until_it_changes(toys):
    toys.write("good.toy", 1)
    toys.write("empty.toy")
    toys.write("crash.toy", 2, "crash")
    status = toys.json("index", toys.folder, status=3)
    reasons = {os.path.basename(one["path"]): one["reason"] for one in status["failed"]}
    assert reasons["empty.toy"] == "It holds no numbers."
    assert "crashed" in reasons["crash.toy"]
    assert (status["objects"], status["pending"]) == ({"toy": 1}, 0)
    toys.extracted()
    toys.run("index", toys.folder, status=3)
    toys.run("index", toys.folder / "good.toy")
    assert not toys.extracted()
    toys.write("empty.toy", 3)
    (toys.folder / "crash.toy").unlink()
    assert toys.json("index", toys.folder)["objects"] == {"toy": 2}


def test_edited_and_deleted_files_leave_nothing_behind(indexed):
    indexed.write("a.toy", 5000)
    (indexed.folder / "sub/b.toy").unlink()
    indexed.run("index", indexed.folder)
    assert names(indexed.json("search", "--text", 300)) == ["a.toy"]
    assert blobs(indexed) == ["3.safetensors"] * 2


def test_a_drive_that_is_away_is_not_forgotten(indexed):
    indexed.folder.rename(away := indexed.folder.with_name("away"))
    assert indexed.json("index", indexed.folder, status=3)["offline"] == [str(indexed.folder)]
    assert names(indexed.json("search", "--text", 10))[0] == "a.toy"
    away.rename(indexed.folder)
    assert indexed.json("index", indexed.folder)["offline"] == []
    assert not indexed.extracted()


def test_a_forgotten_folder_stays_out_until_it_is_named(indexed):
    assert indexed.json("forget", indexed.folder / "sub")["objects"] == {"toy": 1}
    assert len(blobs(indexed)) == 2
    indexed.write("sub/c.toy", 7)
    assert indexed.json("index", indexed.folder)["objects"] == {"toy": 1}
    indexed.run("index", indexed.folder / "sub")
    assert indexed.json("index", indexed.folder)["objects"] == {"toy": 3}


def test_index_without_paths_rescans_all_that_is_not_forgotten(toys):
    toys.environment["PYTHONIOENCODING"] = "cp1252"  # As in a pipe on Windows.
    alone = toys.write("../alone.toy", 1).resolve()
    toys.run("index", toys.folder, alone)
    toys.run("forget", toys.json("show", alone)["id"])
    toys.write("夏.toy", 2)
    assert toys.json("index")["objects"] == {"toy": 1}
    assert "\\u590f.toy" in toys.run("list").stdout
    for path, cause in {alone: "forgotten", toys.folder: "is a folder"}.items():
        assert cause in toys.run("show", path, status=1).stderr


def test_a_deleted_folder_that_was_once_named_is_not_offline(indexed):
    indexed.run("index", indexed.folder / "sub")
    indexed.run("index")  # Which shows that it is no drive.
    shutil.rmtree(indexed.folder / "sub")
    status = indexed.json("index")
    assert (status["objects"], status["offline"]) == ({"toy": 1}, [])


def test_a_sidecar_is_part_of_its_file(indexed):
    before = indexed.json("show", indexed.folder / "a.toy")["id"]
    (indexed.folder / "a.en.note").write_text("added later")
    indexed.run("index", indexed.folder)
    assert indexed.json("show", indexed.folder / "a.toy")["id"] != before


def test_content_decides_and_clutter_is_skipped(toys):
    odd = ["no suffix", "wrong.twin", "a\n'\x1b[31m<b>[red]é😀.toy", os.fsdecode(b"caf\xe9.toy")]
    toys.environment["SUCHLIKE_SERVICES"] = "toy,twin"
    for number, name in enumerate([*odd, "._a.toy", "@eaDir/a.toy", ".Trash/a.toy"]):
        toys.write("x.toy", number).rename(toys.write(name))
    (toys.folder / "notes.txt").write_text("Words")
    (toys.folder / "loop").symlink_to(toys.folder)
    (toys.folder / "up").symlink_to(toys.folder.parent)
    os.mkfifo(toys.folder / "pipe.toy")
    toys.environment["SUCHLIKE_LIBRARY"] = str(toys.folder / "library")
    toys.run("index", toys.folder)
    assert toys.json("index", toys.folder)["objects"] == {"toy": 4, "twin": 0}
    table = toys.run("search", "--text", 2).stdout
    assert "a\\n'\\x1b[31m<b>[red]é😀.toy" in table.splitlines()[1]
    assert toys.json("show", toys.folder / odd[3])["name"] == "caf\\xe9.toy"


def test_a_killed_run_is_resumed_and_shows_nothing_half_done(toys):
    toys.write("a.toy", 1)
    toys.write("b.toy", 2, "wait")
    with toys.started("index", toys.folder) as first:
        # A second command reaches the first.
        eventually(lambda: toys.log.exists() and toys.json("status")["objects"] == {"toy": 1})
        assert names(toys.json("search", "--text", 2)) == ["a.toy"]
        first.kill()
    toys.go.touch()
    assert toys.json("index", toys.folder)["objects"] == {"toy": 2}
    assert names(toys.json("search", "--text", 2))[0] == "b.toy"


def test_a_file_that_changes_while_it_is_read_is_read_again(toys):
    path = toys.write("a.toy", 1, "wait")
    with toys.serving() as client, toys.started("index", toys.folder):
        eventually(toys.log.exists)
        path.write_text("TOY 1 wait 777")
        toys.go.touch()
        assert settled(client).objects == {"toy": 1}
        assert len(client.object(path).segments) == 3


def test_commands_forward_to_a_server_that_watches(indexed):
    other = indexed.write("../other/c.toy", 4000).resolve()
    with indexed.serving(indexed.folder) as client:
        indexed.run("index", other.parent)
        assert indexed.json("search", other)["results"][0]["paths"] == [str(other)]
        assert client.url in indexed.run("serve", "--port", 0, status=1).stderr
        indexed.write(os.fsdecode(b"caf\xe9.toy"), 8000)
        eventually(lambda: client.status().objects == {"toy": 4})
        client.forget(indexed.folder / "sub")
        indexed.write("new.toy", 9000)
        eventually(lambda: client.search(text="9000").results[0].name == "new.toy")
        assert settled(client).objects == {"toy": 4}
    assert client.process.returncode == 0


def test_results_are_right_while_ingest_is_busy(toys):
    for number in range(130):
        toys.write(f"doomed/{number}.toy", 1 + number / 1000)
    toys.write("far.toy", 1.9)
    toys.run("index", toys.folder)
    shutil.rmtree(toys.folder / "doomed")
    exact = toys.write("exact.toy", 1)
    toys.write("slow.toy", 500, "wait")
    toys.environment["TOY_NO_MODEL"] = "1"
    with toys.serving(toys.folder) as client:
        eventually(lambda: client.status().objects == {"toy": 2})
        assert [hit.name for hit in client.search(exact, limit=2).results] == [
            "exact.toy",
            "far.toy",
        ]


def test_a_query_that_hangs_costs_only_its_deadline(indexed):
    indexed.environment |= {"SUCHLIKE_DEADLINE": "5", "SUCHLIKE_PATIENCE": "1000"}
    with indexed.serving() as client:
        eventually(lambda: client.search(text="10").results)
        assert client.search(text="hang").missing == ["toy"]
        assert eventually(lambda: client.search(text="10").results)[0].name == "a.toy"


def test_a_new_library_is_pointed_out_and_a_first_run_says_what_to_do(toys):
    typo = toys.library.with_name("typo")
    assert "is a new library" in toys.run("status", "--library", typo).stderr
    assert not toys.run("status", "--library", typo).stderr
    assert "suchlike index FOLDER" in toys.run("search", "--text", 1).stderr


def test_serve_refuses_a_mistyped_folder_at_once_but_not_an_offline_one(indexed):
    said = indexed.run("serve", indexed.folder / "typo", "--port", 0, status=1).stderr
    assert said.startswith("Error: There is no file or folder")
    indexed.folder.rename(indexed.folder.with_name("away"))
    with indexed.serving(indexed.folder) as client:
        assert settled(client).objects == {"toy": 2}


def test_a_blob_store_serves_one_catalogue(toys):
    toys.environment["SUCHLIKE_BLOB_URL"] = toys.folder.as_uri()
    toys.run("status")
    other = toys.run("status", "--library", toys.library.with_name("other"), status=1)
    assert "another catalogue" in other.stderr


def test_a_dead_service_is_named_and_holds_up_only_its_own_files(toys):
    toys.environment["SUCHLIKE_SERVICES"] = "toy,twin"
    toys.write("a.toy", 1)
    toys.write("a.twin", 2)
    with servers.deployed(toys, "nats", ["toy", "twin"]) as services:
        toys.run("index", toys.folder)
        services["toy"].terminate()
        services["toy"].wait()
        reply = toys.json("search", "--text", 1, "--category", "value")
        assert (names(reply), reply["missing"]) == (["a.twin"], ["toy"])
        toys.write("b.toy", 3)
        toys.write("b.twin", 4)
        status = toys.json("index", toys.folder, status=1)
    assert status["services"] == {"toy": "down", "twin": "up"}
    assert (status["objects"], status["pending"]) == ({"toy": 1, "twin": 2}, 1)
    assert toys.json("index", toys.folder)["objects"] == {"toy": 2, "twin": 2}


def test_the_catalogue_works_on_postgresql(toys):
    with servers.postgres() as url:
        toys.environment["SUCHLIKE_DATABASE_URL"] = url
        toys.write("a.toy", 1, 2)
        toys.write("b.toy", 3)
        toys.write("bad.toy")
        toys.run("index", toys.folder, status=3)
        assert names(toys.json("search", "--text", 3, "--where", "duration>1")) == ["a.toy"]
        (toys.folder / "a.toy").unlink()
        toys.environment["TOY_VALUE_VERSION"] = "2"
        assert toys.json("index", toys.folder, status=3)["objects"] == {"toy": 1}
        assert collections(toys) == ["neural-v1", "value-v2"]


def test_migrations_give_the_schema():
    with sa.create_engine("sqlite://").begin() as db:
        migrate(db)
        context = MigrationContext.configure(db)
        assert (compare_metadata(context, tables), context.get_current_revision()) == ([], REVISION)


@pytest.mark.parametrize("server", [servers.postgres, lambda: nullcontext("sqlite://")])
def test_format_4_mends_what_filters_and_scans_missed(server):
    objects, files, fields = (tables.tables[name] for name in ("objects", "files", "annotations"))
    with server() as url, sa.create_engine(url, poolclass=sa.NullPool).begin() as db:
        migrate(db, "3")
        for name, number in (("A.TS", 1), ("b.txt", 2)):
            usual = {"size": 1, "wanted": ""}
            known = {"media_type": "image", "metadata": {"format": ("png", "mpo")[number % 2]}}
            db.execute(objects.insert(), usual | known | {"number": number})
            seen = {"path": name.encode(), "name": name, "stamp": "", "state": FileState.IGNORED}
            db.execute(files.insert(), usual | seen)
        db.execute(fields.insert(), {"id": "a", "fields": {"date": "2020-06-30 9:15"}})
        migrate(db)
        formats = db.scalars(sa.select(objects.c.metadata).order_by("number")).all()
        assert formats == [{"format": "jpeg"}, {"format": "png"}]
        assert db.scalars(sa.select(files.c.name).filter_by(state=FileState.NEW)).all() == ["A.TS"]
        assert db.scalar(sa.select(fields.c.fields)) == {"date": "2020-06-30T09:15"}


def test_a_newer_library_is_refused(toys):
    toys.run("status")
    path = toys.library / "catalogue.sqlite"
    with sqlite3.connect(path) as db:
        db.execute("UPDATE alembic_version SET version_num = '99'")
    assert "Upgrade Suchlike" in toys.run("status", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["search"], 2, "Give a FILE"),
        (["search", "--text", "1", "--where", "duration"], 2, "duration>60"),
        (["search", "--text", "1", "--category", "value=much"], 2, "edge=0.5"),
        (["index", "no-such-folder"], 1, "no-such-folder"),
        (["serch"], 2, "Did you mean"),
        (["forget", ""], 1, "empty"),
        (["show", "0" * 32], 1, "no object"),
        (["serve", "--host", "0.0.0.0"], 1, "SUCHLIKE_TOKEN"),
        (["service", "toy"], 2, "--port"),
    ],
)
def test_a_mistake_is_named(toys, arguments, status, cause):
    assert cause in toys.run(*arguments, status=status).stderr
