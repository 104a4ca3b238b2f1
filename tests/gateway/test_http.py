"""The HTTP API and the client, with the toy service."""

import asyncio
import base64
import json
import re
import subprocess
import sys

import httpx
import pytest

from suchlike import AsyncClient, Client
from suchlike.errors import Forbidden, NotFound, Unauthorized, Unreadable
from tests.support import settled


@pytest.fixture(scope="module")
def site(make_toys, tmp_path_factory):
    toys = make_toys(tmp_path_factory.mktemp("site"), services="toy,twin")
    for number in range(150):
        toys.write(f"many/{number}.toy", 1000 + number)
    toys.write("long.toy", *range(2000, 2500))
    toys.write("Ünï.toy", 10, 20, 30)
    toys.write("other.twin", 21)
    with toys.serving(toys.folder) as client, httpx.Client(base_url=client.url) as http:
        settled(client)
        toys.client, toys.http = client, http
        yield toys


def names(reply):
    return [hit.name for hit in reply.results]


def query(*terms, **options):
    return {"components": [{"terms": list(terms)}], **options}


def text(words, **fields):
    return {"type": "text", "text": str(words), **fields}


def test_json_and_forms_give_the_same_hit(site):
    data = base64.b64encode(b"TOY 20").decode()
    body = query({"type": "toy", "data": data}, limit=2)
    replies = [
        site.http.post("/v1/search", json=body),
        site.http.post("/v1/search", content=json.dumps(body)),
        site.http.post("/v1/search", files={"file": ("clip", b"TOY 20")}, data={"limit": "2"}),
    ]
    results = [reply.json()["results"] for reply in replies]
    assert results[0] == results[1] == results[2]
    best, second = results[0]
    assert best["segments"][0] == {
        "id": f"{best['id']}-1",
        "start": 1,
        "end": 2,
        "at": 1,
        "score": 0.9,
    }
    assert (best["scores"], best["verified"]) == ({"value": 1, "neural": 1}, False)
    assert (second["media_type"], list(second["scores"])) == ("twin", ["value"])
    assert site.http.get(best["thumbnail"]).content == b"20.0"
    assert (
        site.http.post("/v1/search", data={"text": "21"}).json()["results"][0]["id"] == second["id"]
    )


def test_a_long_object_does_not_crowd_the_others_out(site):
    assert len(site.client.search(text="2250", limit=20).results) == 20


def test_a_candidate_gets_its_true_score_from_every_term(site):
    reply = site.client.search(query(text(1000), text(1149, weight=0.001), limit=1))
    alone = site.client.search(text="1149", limit=2000)
    far = next(hit.score for hit in alone.results if hit.name == "0.toy")
    assert far > 0
    assert reply.results[0].score == pytest.approx((0.9 + 0.001 * far) / 1.001, abs=1e-12)


def test_components_are_alternatives(site):
    either = {"components": [{"terms": [text(1005)]}, {"terms": [text(1100)]}], "min_score": 0.8}
    assert sorted(names(site.client.search(either))) == ["100.toy", "5.toy"]


def test_more_and_less_like_this(site):
    seven, eight = site.folder / "many/7.toy", site.folder / "many/8.toy"
    assert sorted(names(site.client.search(like=seven, limit=2))) == ["6.toy", "8.toy"]
    assert names(site.client.search(like=seven, unlike=site.folder / "many/5.toy"))[0] == eight.name
    segment = site.client.object(site.folder / "Ünï.toy").segments[1]
    assert names(site.client.search(like=segment.id))[0] == "other.twin"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"where": ["duration = 3"]}, ["Ünï.toy"]),
        ({"where": ["duration>2", "duration!=3"]}, ["long.toy"]),
        ({"where": ["title contains NUMBER 2"], "media_types": ["toy"]}, ["long.toy"]),
        ({"where": ["name=149.TOY"]}, ["149.toy"]),
        ({"where": ["name contains u\u0308N"]}, ["Ünï.toy"]),
        ({"where": ["title contains %"]}, []),
        ({"media_types": ["twin"]}, ["other.twin"]),
    ],
)
def test_filters_apply_before_the_limit_and_to_browsing(site, options, expected):
    assert names(site.client.search(text="1000", limit=1, **options)) == expected
    assert names(site.client.objects(**options)) == expected


@pytest.mark.parametrize("field", ["name", "media_type", "folder", "title", "size", "unknown"])
def test_no_filter_is_a_server_fault(site, field):
    for op in ("=", "!=", "<", ">=", "contains"):
        for value in (1.5, True, "/a\0%"):
            where = [{"field": field, "op": op, "value": value}]
            reply = site.http.post("/v1/search", json=query(text(1), where=where, limit=1))
            assert reply.status_code in (200, 400)


def test_pages_cover_every_object_once(site):
    seen, after, where = [], None, [f"folder={site.folder / 'many'}"]
    while True:
        page = site.client.objects(limit=50, after=after, where=where)
        seen += names(page)
        if not (after := page.next):
            break
    assert sorted(seen) == sorted(f"{number}.toy" for number in range(150))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({}, 400, "components"),
        (query(text(1), limit=2001), 400, "limit"),
        (query(text(1), limt=5), 400, "limt"),
        (query(text(1), media_types=["smell"]), 400, "smell"),
        (query({"type": "smell"}), 400, "smell.*text"),
        (query(text(" ")), 400, "words"),
        (query(text(1, weight=-1)), 400, "weight above 0"),
        (query(text(1, categories={"nope": 1})), 400, "nope does not exist"),
        (query(text(1, categories={"digit": 1})), 400, "--category digit"),
        (query({"type": "toy"}), 400, "data"),
        (query({"type": "toy", "data": "%"}), 400, "base64"),
        (query({"type": "toy", "data": "AAAA", "name": "x.toy"}), 422, "x.toy.*no numbers"),
        (query({"type": "toy", "data": base64.b64encode(b"TOY crash").decode()}), 422, "crashed"),
        (query({"type": "like", "id": "0" * 32}), 404, "no object"),
    ],
)
def test_a_bad_query_is_a_problem_that_names_the_cause(site, body, status, cause):
    reply = site.http.post("/v1/search", json=body)
    assert (reply.status_code, reply.headers["content-type"]) == (
        status,
        "application/problem+json",
    )
    assert re.search(cause, reply.json()["detail"])


@pytest.mark.parametrize(
    ("method", "route", "options", "status"),
    [
        ("POST", "/v1/search", {"content": b"{"}, 400),
        ("POST", "/v1/search", {"content": b'{"\xff": 1}'}, 400),
        ("POST", "/v1/search", {"files": {"flie": b"x"}}, 400),
        ("POST", "/v1/search", {"files": {"file": ("a.txt", b"Words")}}, 422),
        ("POST", "/v1/objects", {"files": {"other": b"x"}}, 400),
        ("POST", "/v1/objects", {"json": {}}, 400),
        ("GET", "/v1/objects?limit=0", {}, 400),
        ("GET", "/v1/objects?after=x", {}, 400),
        ("GET", "/v1/objects?where=duration>1m", {}, 400),
        ("GET", "/v1/objects?media_type=smell", {}, 400),
        ("GET", "/v1/objects/x%00/thumbnail", {}, 404),
        ("GET", "/nowhere", {}, 404),
        ("GET", "/v1/status", {"headers": {"host": "elsewhere.example"}}, 403),
        ("GET", "/v1/status", {"headers": {"origin": "http://elsewhere.example"}}, 403),
        ("GET", "/v1/status", {"headers": {"sec-fetch-site": "cross-site"}}, 403),
    ],
)
def test_other_bad_requests_are_problems_too(site, method, route, options, status):
    assert site.http.request(method, route, **options).json()["status"] == status


def test_originals_and_excerpts_are_served_by_range(site):
    route = f"/v1/objects/{site.client.object(site.folder / 'Ünï.toy').id}"

    def part(span):
        return site.http.get(f"{route}/content", headers={"range": f"bytes={span}"})

    whole = site.http.get(f"{route}/content")
    assert (whole.content, whole.headers["content-security-policy"]) == (b"TOY 10 20 30", "sandbox")
    assert [part(span).content for span in ("4-5", "10-", "-2", "7-99")] == [
        b"10",
        b"30",
        b"30",
        b"20 30",
    ]
    assert (part("4-5").status_code, part("4-5").headers["content-range"]) == (206, "bytes 4-5/12")
    assert part("12-").status_code == 416
    assert site.http.get(f"{route}/excerpt?start=1&end=2.5").content == b"1.0 to 2.5"
    assert site.http.get(f"{route}/excerpt?start=2&end=nan").status_code == 400


def test_a_request_can_rescan_a_source_but_not_add_one(site, tmp_path):
    site.client.index(site.folder)
    with pytest.raises(Forbidden, match="not one of this server's sources"):
        site.client.index(tmp_path)


def test_the_openapi_document_is_whole(site):
    document = site.http.get("/schema").json()
    assert {"/v1/search", "/v1/objects", "/v1/objects/{id}", "/v1/status"} <= set(document["paths"])
    references = set(re.findall(r"#/components/schemas/([^\"]+)", json.dumps(document)))
    assert {"Query", "Term", "SearchReply"} <= references <= set(document["components"]["schemas"])


def test_the_two_clients_give_the_same_results(site):
    async def search():
        async with AsyncClient(site.client.url) as client:
            return await client.search(text="21")

    assert asyncio.run(search()).results == site.client.search(text="21").results


def test_a_script_that_never_closes_its_client_still_ends(site):
    script = f"import suchlike; c = suchlike.Client('{site.client.url}'); print(c.status().pending)"
    assert subprocess.check_output([sys.executable, "-c", script], timeout=120).strip() == b"0"


def test_upload_and_forgetting(toys):
    on_disk, upload = toys.write("a.toy", 1), toys.write("../<up>.toy", 2)
    with toys.serving(toys.folder) as client:
        id = client.upload(upload).id
        assert client.upload(upload).id == id
        upload.write_text("Words")
        with pytest.raises(Unreadable, match="not an image"):
            client.upload(upload.rename(upload.with_suffix(".txt")))
        assert settled(client).objects == {"toy": 2}
        assert client.search(text="2").results[0].name == "<up>.toy"
        assert client.request("GET", f"/v1/objects/{id}/content") == b"TOY 2"
        client.delete(id)
        client.delete(client.object(on_disk).id)
        client.index(toys.folder)
        assert (settled(client).objects, client.search(text="2").results) == ({"toy": 0}, [])
        with pytest.raises(NotFound):
            client.object(id)
    left = [path for path in (toys.library / "blobs").glob("*/**/*") if path.is_file()]
    assert [(path.parent.name, path.read_text()) for path in left] == [("trash", "TOY 2")]
    assert on_disk.read_text() == "TOY 1"


def test_indexing_on_a_remote_gateway_uploads_what_it_lacks(toys, make_toys, tmp_path_factory):
    laptop = make_toys(tmp_path_factory.mktemp("laptop"))
    laptop.write("sub/a.toy", 1)
    (laptop.folder / "notes").write_text("Words")
    with toys.serving() as client:
        laptop.environment["SUCHLIKE_URL"] = client.url
        assert "Uploaded" in laptop.run("index", laptop.folder).stderr
        assert "Uploaded" not in laptop.run("index", laptop.folder).stderr
        assert names(client.objects()) == ["a.toy"]


def test_a_token_guards_all_but_liveness(toys):
    toys.environment["SUCHLIKE_TOKEN"] = "secret"
    with toys.serving() as client:
        assert client.status().pending == 0
        assert httpx.get(f"{client.url}/healthz").status_code == 200
        with Client(client.url, "wrong") as stranger, pytest.raises(Unauthorized):
            stranger.status()
        del toys.environment["SUCHLIKE_TOKEN"]
        assert toys.json("status")["pending"] == 0
