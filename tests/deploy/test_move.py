"""`suchlike move`, from a laptop's library to PostgreSQL, a bucket and the stand-in for Qdrant."""

import shutil

import sqlalchemy as sa

from suchlike_gateway.catalogue.schema import tables
from tests import servers
from tests.deploy.qdrant import qdrant
from tests.support import settled


def row_counts(url):
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    with engine.connect() as db:
        count = sa.select(sa.func.count())
        return {table.name: db.scalar(count.select_from(table)) for table in tables.sorted_tables}


def test_a_library_moves_whole_and_nothing_is_extracted(toys):
    laptop, mounted = toys.library, toys.folder.with_name("mounted")
    toys.write("a.toy", 10, 20)
    with toys.serving(toys.folder) as client:
        upload = client.upload(toys.write("../sent.toy", 300))
        settled(client)
        client.tag(upload.id, "Kept")
        before = client.search(text="20").results
    toys.extracted()
    shutil.copytree(toys.folder, mounted)
    assert "Name the destination" in toys.run("move", laptop, status=2).stderr

    with servers.s3() as bucket, servers.postgres() as database, qdrant("key") as store:
        toys.environment |= bucket | store | {"SUCHLIKE_DATABASE_URL": database}
        moved = toys.json("move", laptop, "--folder", toys.folder, mounted)
        assert (moved["objects"], moved["pending"]) == ({"toy": 2}, 0)
        assert row_counts(database) == row_counts(f"sqlite:///{laptop}/catalogue.sqlite")
        laptop.rename(laptop.with_name("gone"))
        with toys.serving(mounted) as client:
            settled(client)
            after = client.search(text="20").results
            assert [(h.id, h.score, h.tags) for h in after] == [
                (h.id, h.score, h.tags) for h in before
            ]
            assert after[0].paths == [str(mounted / "a.toy")]
            assert client.request("GET", f"/v1/objects/{upload.id}/content") == b"TOY 300"
            assert (toys.extracted(), client.check().problems) == ({}, [])
            client.upload(toys.write("../new.toy", 4000))
            assert settled(client).objects == {"toy": 3}


def test_a_folder_that_was_not_indexed_and_a_destination_in_use_are_refused(toys):
    toys.run("status", "--library", other := toys.library.with_name("other"))
    refusal = toys.run("move", other, "--folder", toys.folder, "/media", status=1).stderr
    assert "holds no indexed folder" in refusal
    toys.run("status")
    assert "already holds a library" in toys.run("move", other, status=1).stderr
