"""Who may ask what, and how much at once."""

import asyncio
import json
import socket
import time
from contextlib import ExitStack
from urllib.parse import quote

import httpx
import pytest
from litestar.exceptions import WebSocketException
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from suchlike import api, guard
from suchlike.api.stream import KEPT_QUERIES
from suchlike_gateway.http import admission
from tests.support import eventually, settled

TOKEN = "secret"
BEARER = {"authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def site(make_toys, tmp_path_factory):
    toys = make_toys(tmp_path_factory.mktemp("site"), token=TOKEN)
    path = toys.write("a.toy", 1)
    with toys.serving(toys.folder) as client, httpx.Client(base_url=client.url) as http:
        settled(client)
        toys.client, toys.http, toys.object = client, http, f"/v1/objects/{client.object(path).id}"
        yield toys


@pytest.fixture
def http(site):
    site.http.cookies.clear()
    return site.http


def opens_socket(url, **headers):
    try:
        with connect(
            f"{url.replace('http', 'ws')}/v1/stream", additional_headers=headers
        ) as stream:
            stream.send(json.dumps({"type": "M_LOOKUP", "id": "a", "objects": []}))
            return json.loads(stream.recv())["type"] == "QR_METADATA"
    except InvalidStatus:
        return False


def test_every_route_but_the_open_ones_wants_the_token(site, http):
    routes = http.get("/schema", headers=BEARER).json()["paths"]
    let_in = {
        (method, route)
        for route, methods in routes.items()
        for method in methods
        if http.request(method, route).status_code != 401
    }
    assert let_in - {("get", "/readyz")} == {
        ("get", "/healthz"),
        ("get", "/v1/session"),
        ("delete", "/v1/session"),
    }
    assert 401 not in (http.get("/").status_code, http.get("/web/any.js").status_code)
    assert http.get("/web/%2e%2e/v1/status").status_code == 401
    assert (opens_socket(site.client.url), opens_socket(site.client.url, **BEARER)) == (False, True)


def test_a_session_serves_media_and_the_socket_until_it_is_ended(site, http):
    assert http.get("/v1/session").json() == {"required": True, "signed_in": False}
    set_cookie = http.post("/v1/session", headers=BEARER).headers["set-cookie"]
    assert {"httponly", "samesite=strict"} <= set(set_cookie.lower().split("; "))
    assert TOKEN not in set_cookie
    assert http.get("/v1/session").json()["signed_in"]
    content = http.get(f"{site.object}/content")
    assert (content.content, content.headers["cross-origin-resource-policy"]) == (
        b"TOY 1",
        "same-origin",
    )
    cookie = set_cookie.partition(";")[0]
    assert opens_socket(site.client.url, cookie=cookie, origin=site.client.url)
    assert not opens_socket(site.client.url, cookie=cookie, origin="http://127.0.0.1:1")
    assert http.post("/v1/session").status_code == 401, "a session must not prolong itself"
    http.delete("/v1/session")
    assert http.get(f"{site.object}/content").status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "image"}, 403),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "document"}, 200),
        ({"sec-fetch-site": "same-origin", "origin": "https://proxy.example"}, 200),
    ],
)
def test_a_session_serves_only_the_gateways_own_page(http, headers, status):
    http.post("/v1/session", headers=BEARER)
    assert http.get("/v1/status", headers=headers).status_code == status


def test_a_session_is_good_for_one_token_and_a_time_and_not_for_a_service():
    def lets_in(value, page=True):
        headers = {"cookie": f"other=1; {guard.cookie_name(TOKEN)}={value}"}
        return guard.refusal("/v1/status", headers, [TOKEN], page) is None

    now = int(time.time())
    good, expired = guard.session(TOKEN, now + 1000), guard.session(TOKEN, now - 1)
    prolonged = f"{now + 1000}.{expired.partition('.')[2]}"
    assert lets_in(good)
    assert not lets_in(good, page=False)
    assert not any(map(lets_in, [expired, prolonged, guard.session("old", now + 1000), "", "²."]))


def test_without_a_token_the_socket_refuses_other_sites(toys):
    with toys.serving() as client:
        assert opens_socket(client.url, origin=client.url)
        assert not opens_socket(client.url, origin="http://elsewhere.example")


@pytest.mark.parametrize("name", ["a.html", "a.svg", "a.xhtml", "a.js", "a.pdf", "a"])
def test_a_browser_gets_an_upload_that_it_could_run_as_a_download(site, http, name):
    file = {"file": (name, b"TOY 2")}
    id = http.post("/v1/objects", files=file, headers=BEARER).json()["id"]
    settled(site.client)
    headers = http.get(f"/v1/objects/{id}/content", headers=BEARER).headers
    site.client.delete(id)
    assert headers["content-disposition"].startswith("attachment")
    assert (headers["content-type"], headers["x-content-type-options"]) == (
        "application/octet-stream",
        "nosniff",
    )


def test_no_request_reaches_a_file_outside_the_sources(site, http):
    outside = site.write("../outside.toy", 987654)
    escape, uri = quote(f"{'../' * 20}{outside}", safe=""), outside.as_uri()
    term = {"type": "toy", "name": str(outside)}
    replies = [
        *(http.get(f"/web/{path}", headers=BEARER) for path in (escape, outside)),
        http.get(f"/v1/objects/{escape}/content", headers=BEARER),
        http.get("/v1/paths", params={"uri": uri}, headers=BEARER),
        http.post("/v1/search", json={"components": [{"terms": [term]}]}, headers=BEARER),
        *(
            http.post("/v1/sources", json={"paths": [path]}, headers=BEARER)
            for path in (uri, f"{site.folder.as_uri()}/../outside.toy")
        ),
    ]
    assert [reply.request.url for reply in replies if not reply.is_client_error] == []
    file = {"file": ("../../outside.toy", b"TOY 3")}
    upload = http.post("/v1/objects", files=file, headers=BEARER).json()
    settled(site.client)
    site.client.delete(upload["id"])
    assert (upload["name"], outside.read_text()) == ("outside.toy", "TOY 987654")


def announce(stack, http, route, length):
    """Starts a request whose body never comes. Status 100 says that the server wants it."""
    held = stack.enter_context(socket.create_connection((http.base_url.host, http.base_url.port)))
    lines = [f"POST /v1/{route} HTTP/1.1", "Host: x", f"Authorization: Bearer {TOKEN}"]
    lines += ["Content-Type: multipart/form-data; boundary=b", f"Content-Length: {length}"]
    held.sendall("\r\n".join([*lines, "Expect: 100-continue", "", ""]).encode())
    return int(held.recv(100).split()[1])


@pytest.mark.parametrize(("route", "kind"), [("search", "queries"), ("objects", "uploads")])
def test_overload_is_turned_away_and_cheap_requests_go_on(site, http, route, kind):
    def send():
        return http.post(f"/v1/{route}", files={"file": ("a.toy", b"TOY 1")}, headers=BEARER)

    with ExitStack() as stack:
        assert {announce(stack, http, route, 99) for _ in range(admission.AT_ONCE[kind])} == {100}
        refused = send()
        assert (refused.json()["status"], refused.headers["retry-after"]) == (503, "1")
        assert site.client.status().objects == {"toy": 1}
    eventually(lambda: send().is_success)


def test_streamed_queries_share_the_limit_with_requests(toys):
    def ask(stream, id, text):
        query = {"components": [{"terms": [{"type": "text", "text": text}]}]}
        stream.send(json.dumps({"type": "Q_SIM", "id": id, "query": query}))
        assert json.loads(stream.recv())["type"] == "QR_START"

    def status_of_a_request():
        return httpx.post(f"{client.url}/v1/search", json={}).status_code

    toys.write("a.toy", 1)
    with toys.serving(toys.folder) as client, ExitStack() as stack:
        settled(client)
        url = f"{client.url.replace('http', 'ws')}/v1/stream"
        for number in range(admission.AT_ONCE["queries"]):
            if number % KEPT_QUERIES == 0:
                stream = stack.enter_context(connect(url))
            ask(stream, number, "wait")
        with connect(url) as further:
            ask(further, 0, "1")
            assert (json.loads(further.recv())["status"], status_of_a_request()) == (503, 503)
        stream.close()
        eventually(lambda: status_of_a_request() == 400)


def test_what_sockets_keep_counts_as_held(monkeypatch):
    async def echo(scope, receive, send):
        while True:
            await send(await receive())

    async def receive():
        return {"text": "x" * next(sizes)}

    async def send(event):
        heard.append(len(event["text"]))

    monkeypatch.setattr(admission, "MAX_HELD_BYTES", 100)
    sizes, heard = iter([20] * 9 + [40, 1, 21]), []
    scope = {"type": "websocket", "headers": [], "state": {}}
    with pytest.raises(WebSocketException, match="busy with large requests"):
        asyncio.run(admission.Admission()(echo)(scope, receive, send))
    assert heard == [20] * 9 + [40, 1]


def test_a_request_past_a_limit_is_refused_before_it_is_parsed(site, http):
    swollen = '{"components": [' + "{}," * (admission.MAX_VALUES + 1)
    for kind in ("application/json", "multipart/form-data-not"):
        labelled = BEARER | {"content-type": kind}
        assert http.post("/v1/search", content=swollen, headers=labelled).status_code == 413
    with connect(
        f"{site.client.url.replace('http', 'ws')}/v1/stream", additional_headers=BEARER
    ) as stream:
        stream.send(swollen)
        with pytest.raises(ConnectionClosed, match="1009"):
            stream.recv()
    terms = [{"type": "text", "text": "1"}] * (api.MAX_TERMS + 1)
    assert (
        http.post("/v1/search", json={"components": [{"terms": terms}]}, headers=BEARER).status_code
        == 400
    )
    with ExitStack() as stack:
        assert announce(stack, http, "objects", api.MAX_UPLOAD_BYTES + 1) == 413
