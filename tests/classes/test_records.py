"""Verdicts in the catalogue, as several gateways may record them."""

import asyncio
from contextlib import nullcontext

import pytest

from suchlike.messages.classes import BuiltIn
from suchlike.settings import Settings
from suchlike_gateway.catalogue import Catalogue, tags
from suchlike_gateway.catalogue.schema import Stage, objects
from suchlike_gateway.classes import records
from suchlike_gateway.classes.records import Details, Entry, Training
from tests import servers

NUMBERS = list(range(1, 21))


@pytest.fixture(scope="module", params=[nullcontext, servers.postgres], ids=["sqlite", "postgres"])
def catalogues(request, tmp_path_factory):
    with request.param() as url:
        settings = Settings(library=tmp_path_factory.mktemp("library"), database_url=url)
        both = Catalogue(settings), Catalogue(settings)
        model = {
            "media_type": "model3d",
            "size": 1,
            "version": 1,
            "wanted": "",
            "stage": Stage.DONE,
        }
        with both[0].engine.begin() as db:
            db.execute(objects.insert(), [{"number": n, "id": str(n), **model} for n in NUMBERS])
        yield both
        for catalogue in both:
            catalogue.close()


@pytest.fixture
def db(catalogues):
    with catalogues[0].engine.connect() as connection:
        yield connection


def tagged(db, name):
    return sorted(
        int(id) for id, has in tags.of_objects(db, map(str, NUMBERS)).items() if name in has
    )


def waiting(db, entry):
    return [
        n for left in records.unjudged(db, "model3d", [entry])[entry.name].values() for n in left
    ]


def test_gateways_that_judge_at_once_lose_no_verdict(catalogues, db):
    entry = Entry("nut", "A nut", 1, "1")

    async def judge():
        await asyncio.gather(
            *(catalogues[n % 2].write(records.record, entry, "{}", [n], {n: 0.9}) for n in NUMBERS)
        )

    asyncio.run(judge())
    assert tagged(db, "nut") == NUMBERS
    assert not waiting(db, entry)


def test_a_new_revision_judges_again_and_takes_back_wrong_tags(db):
    def shipped(revision):
        return records.entries(db, {"pin": BuiltIn("A pin", 1, revision)})["pin"]

    records.record(db, shipped("1"), "{}", NUMBERS, {1: 0.7, 2: 0.7})
    assert waiting(db, shipped("2")) == NUMBERS
    records.record(db, shipped("2"), "{}", NUMBERS, {2: 0.8, 3: 0.7})
    assert tagged(db, "pin") == [2, 3]
    records.record(db, shipped("3"), "{}", NUMBERS, {1: 0.7})
    assert tagged(db, "pin") == [1]


@pytest.mark.parametrize("now", [Details(removed=True), Details(Training("new", 1, []))])
def test_the_late_verdict_of_a_class_that_is_gone_tags_nothing(db, now):
    old = Training("old", 1, [])
    records.replace(db, "cup", "", Details(old))
    assert records.replace(db, "cup", "", now) == old
    records.record(db, Entry.trained("cup", "", old), "{}", NUMBERS, {1: 0.9})
    assert not tagged(db, "cup")
    assert not records.retrained(db, "cup", old)
