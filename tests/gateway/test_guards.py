"""Who may ask what, and how much at once."""

import json
import time

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from suchlike import guard
from tests.support import settled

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
        ) as socket:
            socket.send(json.dumps({"type": "M_LOOKUP", "id": "a", "objects": []}))
            return json.loads(socket.recv())["type"] == "QR_METADATA"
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
