"""Tags, words, filters, sequences and streaming, through a server of the toy services."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import nullcontext
from datetime import datetime
from itertools import pairwise, takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.sync.client import connect

from suchlike.api import stream
from suchlike.errors import BadRequest, NotFound
from tests import servers
from tests.support import PATIENCE_SECONDS, settled
from tests.toy.toy_service import SLOW_TO_RECOGNISE

FILES = {
    "story.toy": [10, 500, 20, 500, 500, 500, 500, 30],
    "backwards.toy": [20, 10, 600],
    "Crème_brûléeRecipes2019.toy": [71],
    "a/same.toy": [72],
    "b/same.toy": [73],
    "recipe.twin": [74],
    "crowd.toy": [40] * 240 + [50, 40.5],
    "far.toy": [11, 21],
    "McCartney.toy": [800, 800, 800, 40.4, 800],
    **{f"near/{n}.toy": [40 + n / 1000] for n in range(1, 111)},
    **{f"many/{n}.toy": [1000 + 7 * n] * (1 + n % 5) for n in range(40)},
}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def database_url(request):
    with servers.postgres() if request.param == "postgresql" else nullcontext("") as url:
        yield url


@pytest.fixture(scope="module")
def served(tmp_path_factory, make_toys, database_url):
    toys = make_toys(
        tmp_path_factory.mktemp("model"), services="toy,twin", database_url=database_url
    )
    for name, numbers in FILES.items():
        toys.write(name, *numbers)
    os.utime(toys.folder / "far.toy", (0, datetime(2001, 6, 30, 23, 59).timestamp()))
    with toys.serving(toys.folder) as client:
        settled(client)
        client.toys = toys
        yield client


def number(*values, **options):
    return {"type": "toy", "data": " ".join(["TOY", *map(str, values)]).encode(), **options}


def query(*terms, then=(), **options):
    steps = [{"terms": [term], "within": within} for term, within in then]
    return {"components": [{"terms": list(terms), "then": steps}], **options}


def names(found):
    return [one.name for one in found.results]


def listed(client, *where):
    return sorted(names(client.objects(where=where)))


def by_words(client, text, **options):
    return client.search(text=text, categories=["metadata"], **options)


def test_words_match_names_without_case_accents_or_plurals(served):
    assert names(by_words(served, "the CREME brulee")) == ["Crème_brûléeRecipes2019.toy"]
    for spelling in ("mccartney", "Mc Cartney", "McCartney.toy", "ReCipe.twin", "far.MTS"):
        assert by_words(served, spelling).results[0].score > 0.75
    assert listed(served, "name contains CRÈME") == ["Crème_brûléeRecipes2019.toy"]
    assert names(by_words(served, "recipes")) == ["recipe.twin", "Crème_brûléeRecipes2019.toy"]
    assert names(by_words(served, "recipes", media_types=["toy"], where=["duration>1"])) == []


def test_a_word_after_a_dot_counts_unless_it_is_a_suffix(served):
    assert names(by_words(served, "recipes.crem.creme.toy"))[0] == "Crème_brûléeRecipes2019.toy"
    assert names(by_words(served, "mc.far")) == ["far.toy", "McCartney.toy"]


def test_filters_spell_fields_and_dates_as_tagging_does_and_name_a_slip(served):
    served.tag(served.toys.folder / "many/9.toy", metadata={"box.no": 3, "date": "1001-06-30 9:15"})
    assert listed(served, "Box.No=3") == listed(served, "date=1001-06-30 09:15") == ["9.toy"]
    served.tag(served.toys.folder / "many/9.toy", metadata={"date": None})
    assert listed(served, "weight>3") == []
    for slip, meant in (("durration>3", "duration"), ("boxno=3", "box_no"), ("tags=a", "tag")):
        with pytest.raises(BadRequest, match=f"Did you mean {meant}"):
            listed(served, slip)


def test_a_file_found_by_name_is_also_scored_by_content(served):
    reply = served.search(text="2019", limit=1)
    assert names(reply) == ["Crème_brûléeRecipes2019.toy"]
    assert reply.results[0].scores.keys() == {"value", "metadata"}
    assert sum(reply.results[0].contributions.values()) == pytest.approx(reply.results[0].score)


def test_a_name_speaks_for_the_moment_that_another_term_finds(served):
    words = {"type": "text", "text": "mccartney", "categories": {"metadata": 1}}
    (hit,) = served.search(query(words, number(40), limit=1)).results
    assert (hit.name, hit.segments[0].at) == ("McCartney.toy", 3)


def test_tags_filter_and_match_words(served):
    path = served.toys.folder / "a/same.toy"
    assert served.tag(path, " Sea  side", "<b>", "sea SIDE").tags == ["<b>", "sea SIDE"]
    assert listed(served, "tag=SEA side") == names(by_words(served, "sea")) == ["same.toy"]
    assert len(served.objects(where=["tag!=sea side"], limit=999).results) == len(FILES) - 1
    assert listed(served, "class=sea side") == []
    assert ("<b>", 1) in [(one.name, one.objects) for one in served.tags()]
    assert served.tag(path, remove=["Sea Side", "<b>"]).tags == []
    assert names(by_words(served, "sea")) == []
    with pytest.raises(BadRequest, match="1 to 200"):
        served.tag(path, "kept", " ")
    assert served.object(path).tags == []


def test_own_metadata_overrides_and_can_be_taken_back(served):
    path = served.toys.folder / "b/same.toy"
    served.tag(
        path, metadata={"Title": "Harbour", "Shelf mark": "12.10", "date": "1987-06-30T12:00"}
    )
    assert names(by_words(served, "harbour")) == listed(served, "shelf_mark>9") == ["same.toy"]
    for period in ("date=1987-06", "date<=1987", "date>1987-06-29", "date<1987-7"):
        assert listed(served, period) == ["same.toy"]
    assert listed(served, "date>1987-06") == []
    assert served.tag(path, metadata={"title": None}).metadata["title"] == "Number 73"
    with pytest.raises(BadRequest, match="like 2020"):
        listed(served, "date>30.6.1987")


def test_codes_are_told_apart_and_numbers_are_not(served):
    for n, fields in enumerate([{"code": "007", "price": 12.5}, {"code": 7, "date": "2020"}], 30):
        served.tag(served.toys.folder / f"many/{n}.toy", metadata=fields)
    assert listed(served, "code=007") == listed(served, "price=12.50") == ["30.toy"]
    assert listed(served, "code!=007") == listed(served, "date>=2020-01-01T00:00Z") == ["31.toy"]
    with pytest.raises(BadRequest, match="like 2020-06-30"):
        served.tag(served.toys.folder / "far.toy", metadata={"date": "6/30/98"})


def test_tags_stay_with_their_files_when_these_are_renumbered(served):
    paths = [served.toys.write(f"pages/{n}.toy", 5000 + n) for n in range(3)]
    served.index(served.toys.folder)
    settled(served)
    for n, path in enumerate(paths):
        served.tag(path, f"page {n}", metadata={"title": f"Page {n}"})
    for earlier, later in pairwise(paths):
        later.replace(earlier)
    served.index(served.toys.folder)
    settled(served)
    for n, path in enumerate(paths[:-1], 1):
        found = served.object(path)
        assert (found.tags, found.metadata["title"]) == ([f"page {n}"], f"Page {n}")
    served.forget(served.toys.folder / "pages")


@pytest.mark.parametrize("order", ["oldest", "newest"])
def test_pages_of_a_filtered_listing_join_up(served, order):
    asked = {"media_types": ["toy"], "where": ["duration=1"], "order": order, "limit": 50}
    found = names(page := served.objects(**asked))
    while page.next:
        found += names(page := served.objects(**asked, after=page.next))
    everything = served.objects(limit=2000, order=order, media_types=["toy"]).results
    assert found == [one.name for one in everything if one.metadata["duration"] == 1]
    assert len(found) > 100


def test_files_filter_by_when_they_were_modified(served):
    for period in ("modified=2001-06", "modified<2002", "modified<=2001-06-30"):
        assert listed(served, period) == ["far.toy"]
    assert listed(served, "modified<2001-06-30") == listed(served, "modified=2001-07") == []


def test_a_table_is_imported_by_the_command(served):
    toys = served.toys
    table = toys.folder / "many" / "list.csv"
    table.write_text(
        "Inventory\nID;File;Tags;Rating;Size\n7;many/1.toy;Bach, J. S.|organ;4,5;A4\n"
        "8;same.toy;x;1;\n9;many\\2.toy;organ;3;\n10;lost.toy;x;1;\n"
    )
    done = toys.json("import", table, status=3)
    assert (done["objects"], done["fields"]) == (2, ["id", "my_size", "rating"])
    assert [(row["line"], row["reason"][:11]) for row in done["skipped"]] == [
        (4, "2 files are"),
        (6, "lost.toy is"),
    ]
    (found,) = toys.json("list", "--where", "tag=organ", "--where", "rating>4")["results"]
    assert (found["tags"], found["metadata"]["rating"]) == (["Bach, J. S.", "organ"], 4.5)
    assert toys.json("tag", found["id"], "--remove", "organ")["tags"] == ["Bach, J. S."]
    table.write_text("file,note\nmany/2.toy,лето\n", "cp1251")
    assert "Line 2 is not UTF-8" in toys.run("import", table, status=1).stderr
    assert "note" not in served.object(toys.folder / "many/2.toy").metadata
    assert not toys.run("import", table, "--encoding", "windows-1251").stderr
    assert served.object(toys.folder / "many/2.toy").metadata["note"] == "лето"


@settings(max_examples=20)
@given(st.integers(990, 1300), st.sampled_from(["=", "<", ">="]), st.integers(1, 5))
def test_a_filtered_search_equals_brute_force(served, value, op, duration):
    passes = {"=": int.__eq__, "<": int.__lt__, ">=": int.__ge__}[op]
    kept = {
        name.removeprefix("many/"): abs(numbers[0] - value - 0.25)
        for name, numbers in FILES.items()
        if name.startswith("many/") and passes(len(numbers), duration)
    }
    where = [f"duration{op}{duration}", f"folder={served.toys.folder / 'many'}"]
    reply = served.search(query(number(value + 0.25)), where=where, limit=2)
    assert names(reply) == sorted(kept, key=kept.get)[:2]


def steps_of(hit):
    return [hit.segments[0].at, *(step.at for step in hit.segments[0].then)]


def test_a_sequence_needs_its_order_and_its_gap(served):
    def scores(within):
        asked = query(number(10), then=[(number(20), within), (number(30), within)])
        return {hit.name: hit for hit in served.search(asked).results}

    story = scores(4)["story.toy"]
    assert (steps_of(story), story.score) == ([0, 2, 7], pytest.approx(0.9))
    assert scores(3)["story.toy"].score < 0.7
    assert scores(4)["backwards.toy"].score < 0.3
    assert "far.toy" not in scores(4)


def test_a_step_is_scored_near_the_other_steps_best(served):
    # The crowd fills the second step's lookups, and all of it comes too early.
    asked = query(number(50), then=[(number(40), 0)], limit=1)
    (hit,) = served.search(asked).results
    assert (hit.name, steps_of(hit)) == ("crowd.toy", [240, 241])


def test_a_stream_ends_with_the_plain_reply_and_weighs_again(served):
    asked = query(number(10), {"type": "text", "text": "2019"}, limit=5)
    with served.stream(asked) as messages:
        heard = list(messages)
        assert (type(heard[0]), type(heard[-1])) == (stream.Start, stream.End)
        assert heard[-2].results == served.search(asked).results
        segments = {s.id for m in heard if isinstance(m, stream.Segments) for s in m.segments}
        similar = [m for m in heard if isinstance(m, stream.Similarity)]
        assert {(m.term, m.category) for m in similar} >= {(0, "neural"), (1, "metadata")}
        assert {id for m in similar for id in m.scores} == segments

        again = messages.weigh({"weight": 0.1}, {"categories": {"value": 0}})
        terms = asked["components"][0]["terms"]
        terms[0]["weight"], terms[1]["categories"] = 0.1, {"metadata": 1}
        assert again.results[0].score == pytest.approx(served.search(asked).results[0].score)
        assert again.results[0].name == "Crème_brûléeRecipes2019.toy" != heard[-2].results[0].name
        with pytest.raises(BadRequest, match="digit was not searched"):
            messages.weigh({"categories": {"digit": 1}}, {})
    with pytest.raises(NotFound), served.stream(like="0" * 32) as messages:
        list(messages)


def test_results_do_not_wait_for_a_slow_service_and_a_query_can_be_cancelled(served):
    quick, slow = {"type": "twin", "data": "VFdJTiA3NA=="}, {"type": "toy", "data": "VE9ZIHdhaXQ="}
    asked = {"components": [{"terms": [quick]}, {"terms": [slow]}]}
    example = served.object(served.toys.folder / "a/same.toy").id
    with connect(served.url.replace("http", "ws") + "/v1/stream") as socket:

        def answer(kind, **message):
            socket.send(json.dumps(message))
            return next(m for m in map(json.loads, socket) if m["type"] == kind)

        served.toys.go.unlink(missing_ok=True)
        try:
            first = answer("QR_RANKING", type="Q_SIM", id="q", query=asked)
            assert [hit["name"] for hit in first["results"]] == ["recipe.twin"]
            assert "has ended" in answer("QR_ERROR", type="Q_WEIGH", id="q", terms=[])["detail"]
            assert answer("QR_END", type="Q_CANCEL", id="q")["cancelled"]
        finally:
            served.toys.go.touch()
        assert answer("QR_ERROR", type="Q_WEIGH", id="q", terms=[])["status"] == 404
        assert answer("QR_ERROR", type="Q_SIM", id=5)["id"] == 5
        assert answer("QR_METADATA", type="M_LOOKUP", id=6, objects=[example])["objects"][0][
            "segments"
        ]
        assert not answer("QR_END", type="Q_MLT", id=7, like=[example])["cancelled"]


@pytest.mark.parametrize("others", [[], [{"type": "text", "text": "40"}]])
def test_a_cheap_category_arrives_while_a_neural_one_is_being_described(served, others):
    served.toys.go.unlink(missing_ok=True)
    asked = query(number(SLOW_TO_RECOGNISE), *others, limit=100, media_types=["toy"])
    with served.stream(asked) as messages:
        try:
            early = list(takewhile(lambda one: not isinstance(one, stream.Ranking), messages))
        finally:
            served.toys.go.touch()
        late = list(messages)
    first, then = (
        {one.category for one in part if isinstance(one, stream.Similarity) and one.scores}
        for part in (early, late)
    )
    assert (first - {"metadata"}, then - {"metadata"}) == ({"value"}, {"value", "neural"})
    assert late[-2].results == served.search(asked).results
    assert len(late[-2].results) == 100


def test_a_refused_category_says_which_term_it_needs(served):
    with pytest.raises(BadRequest, match=r"needs a term of type text \(--text\).* take: centred,"):
        served.search(query(number(1)), categories=["metadata"])


def test_the_command_takes_several_terms_of_one_type(served):
    toys = served.toys
    files = [toys.folder / name for name in ("far.toy", "recipe.twin")]
    reply = toys.json("search", *files, "--text", "11", "--text", "21")
    assert reply["terms"] == ["toy", "twin", "text", "text"]
    assert "use --text" in toys.run("search", "a sailing boat", status=2).stderr


def test_a_mistyped_weight_is_named(toys):
    toys.run("index", toys.write("a.toy", 1))
    toys.environment["SUCHLIKE_WEIGHTS"] = "text.value=2,text.metadata=1,text.valeu=2"
    assert re.findall(r"weight (\S+) is not used", toys.run("search", "--text", "1").stderr) == [
        "text.valeu"
    ]


def test_the_command_streams_without_a_server(toys):
    toys.run("index", toys.write("one.toy", 1))
    lines = toys.run("search", "--text", "1", "--stream").stdout.splitlines()
    *_, ranking, end = map(json.loads, lines)
    assert (ranking["results"][0]["name"], end["type"]) == ("one.toy", "QR_END")


def test_ctrl_c_ends_a_script_that_waits_on_a_stream(toys):
    toys.write("one.toy", 1)
    script = (
        "import sys, suchlike\n"
        "with suchlike.Client(sys.argv[1]) as client, client.stream(text='wait') as messages:\n"
        "    for message in messages: print(message, flush=True)"
    )
    with toys.serving(toys.folder) as client:
        settled(client)
        command = [sys.executable, "-c", script, client.url]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as waiting:
            assert b"Start" in waiting.stdout.readline()
            waiting.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in waiting.communicate(timeout=PATIENCE_SECONDS)[1]
