"""Which files `forget` reaches, and what becomes of tags when files go and return."""

import pytest

from suchlike.errors import NotFound
from tests.support import settled


def tags_after_a_scan(client, toys):
    if not client.objects().results:
        toys.run("index", toys.folder)
    client.index(toys.folder)
    settled(client)
    return {one.name: one.tags for one in client.objects().results}


def test_files_behind_a_link_are_forgotten_by_the_path_that_is_listed(toys, tmp_path_factory):
    away = tmp_path_factory.mktemp("away")
    for number, name in enumerate(["a.toy", "b.toy"]):
        (away / name).write_text(f"TOY {number}")
    toys.write("stays.toy", 9)
    (toys.folder / "link").symlink_to(away)
    (alias := tmp_path_factory.mktemp("alias") / "alias").symlink_to(toys.folder)
    with toys.serving() as client:
        assert len(tags_after_a_scan(client, toys)) == 3
        client.forget(alias / "link/a.toy")
        assert tags_after_a_scan(client, toys).keys() == {"b.toy", "stays.toy"}
        client.forget(toys.folder / "link")
        assert tags_after_a_scan(client, toys).keys() == {"stays.toy"}


def test_a_folder_is_forgotten_together_with_a_file_in_it_or_nothing_is(toys):
    inner = toys.write("sub/a.toy", 1)
    toys.write("stays.toy", 2)
    with toys.serving() as client:
        tags_after_a_scan(client, toys)
        with pytest.raises(NotFound, match="absent"):
            client.forget(inner.parent, toys.folder / "absent")
        assert len(client.objects().results) == 2
        client.forget(inner.parent, inner)
        assert tags_after_a_scan(client, toys).keys() == {"stays.toy"}


def test_forgetting_an_edited_file_erases_what_was_said_of_its_earlier_versions(toys):
    path, kept = toys.write("a.toy", 1), toys.write("kept.toy", 7)
    with toys.serving() as client:
        tags_after_a_scan(client, toys)
        client.tag(path, "my secret", metadata={"place": "my secret"})
        client.tag(kept, "public")
        for number in (2, 3, 2):
            toys.write("a.toy", *[number] * number)
            assert tags_after_a_scan(client, toys)["a.toy"] == ["my secret"]
        client.forget(path)
        assert tags_after_a_scan(client, toys) == {"kept.toy": ["public"]}
    assert not any(b"my secret" in one.read_bytes() for one in toys.library.glob("catalogue*"))


def test_an_earlier_version_that_is_still_indexed_keeps_its_tags(toys):
    path = toys.write("a.toy", 1)
    with toys.serving() as client:
        tags_after_a_scan(client, toys)
        client.tag(path, "mine")
        toys.write("a.toy", 2, 2)
        tags_after_a_scan(client, toys)
        toys.write("backup.toy", 1)
        tags_after_a_scan(client, toys)
        client.forget(path)
        assert tags_after_a_scan(client, toys) == {"backup.toy": ["mine"]}


def test_a_file_that_returns_over_another_has_its_own_tags_but_an_undone_edit_the_latest(toys):
    path = toys.write("a.toy", 1)
    toys.write("stays.toy", 9)
    with toys.serving() as client:
        tags_after_a_scan(client, toys)
        client.tag(path, "first")
        path.unlink()
        tags_after_a_scan(client, toys)
        toys.write("a.toy", 2, 2)
        assert tags_after_a_scan(client, toys)["a.toy"] == []
        toys.write("a.toy", 1)
        assert tags_after_a_scan(client, toys)["a.toy"] == ["first"]

        toys.write("a.toy", 3, 3, 3)
        tags_after_a_scan(client, toys)
        client.tag(path, "latest", remove=["first"])
        toys.write("a.toy", 1)
        assert tags_after_a_scan(client, toys)["a.toy"] == ["latest"]
