"""One contract for the local, NATS and HTTP transports."""

import asyncio
import os
import socket

import httpx
import numpy as np
import pytest

from suchlike import messages
from suchlike.errors import BadRequest, Crashed, Outdated, Unavailable, Unreadable
from suchlike.settings import Settings
from suchlike.transports import open_transport
from tests.servers import deployed, free_port
from tests.support import PATIENCE_SECONDS, announced, settled

VALUE = {"value": "1"}


@pytest.fixture(scope="module", params=["local", "nats", "http"])
def site(request, make_toys, tmp_path_factory):
    toys = make_toys(tmp_path_factory.mktemp("site"), patience=8, workers=1, token="secret")
    toys.transport = request.param
    with deployed(toys, request.param, ["toy"]):
        yield toys


def talk(toys, conversation):
    async def run():
        transport = open_transport(Settings.load())
        try:
            return await conversation(lambda request, to="toy": transport.call(to, request))
        finally:
            await transport.close()

    with pytest.MonkeyPatch.context() as patch:
        for name, value in toys.environment.items():
            patch.setenv(name, value)
        return asyncio.run(run())


def extraction(path, number=1):
    return messages.Extract(number, messages.MediaRef(os.fsencode(path)), VALUE, fresh=True)


def words(text):
    return messages.Describe("text", VALUE, text=text)


def test_the_verbs_work_together(site):
    async def conversation(call):
        assert "value" in (await call(messages.GetManifest())).categories
        extracted = await call(extraction(site.write("a.toy", 5, 70), number=9))
        assert extracted.segments == [(0, 1), (1, 2)]
        await call(messages.Store({9: VALUE}))
        term = messages.MatchTerm((await call(words("70"))).features)
        found = (await call(messages.Match([term], VALUE, 5))).terms[0]["value"]
        assert (found.segments[0], found.scores[0], found.at[0]) == ((9 << 24) + 1, 1, 1)
        await call(messages.Forget([9]))
        assert not len((await call(messages.Match([term], VALUE, 5))).terms[0]["value"].segments)

    talk(site, conversation)


def test_a_stream_ends_with_the_ranking_of_a_plain_search(site):
    def number(value, **options):
        return {"type": "toy", "data": f"TOY {value}".encode(), **options}

    for value in (3, 6, 9):
        site.write(f"streamed/{value}.toy", value)
    with site.serving(site.folder / "streamed", command="gateway") as client:
        settled(client)
        like = {"type": "like", "id": client.objects().results[0].id}
        several = [number(5, categories={"neural": 1}), number(9, weight=-1), number(1, weight=0)]
        for components in ([[number(4)]], [several], [[number(7), like], [number(2)]]):
            asked = {"components": [{"terms": terms} for terms in components]}
            with client.stream(asked) as told:
                *_, ranking, _ = told
            assert ranking.results
            assert ranking.results == client.search(asked).results
        client.forget(site.folder / "streamed")


def test_errors_keep_their_type_and_text(site):
    async def conversation(call):
        with pytest.raises(Unreadable, match="holds no numbers"):
            await call(extraction(site.write("empty.toy")))
        with pytest.raises(Outdated):
            await call(messages.Describe("text", {"value": "7"}, text="1"))
        with pytest.raises(Unavailable, match="absent"):
            await call(messages.GetManifest(), to="absent")

    talk(site, conversation)


def test_messages_past_a_megabyte_pass_both_ways(site):
    async def conversation(call):
        reply = await call(words(" ".join(f"{number:020}" for number in range(80_000))))
        assert np.array_equal(reply.features["value"].values[:, 0], np.arange(80_000))

    talk(site, conversation)
    assert not list((site.library / "blobs" / "scratch").glob("*"))


def test_replies_find_their_callers_even_after_one_gives_up(site):
    async def conversation(call):
        await call(words("0"))
        abandoned = asyncio.ensure_future(call(words("1 " * 5000)))
        await asyncio.sleep(0.01)
        abandoned.cancel()
        replies = await asyncio.gather(*(call(words(str(number))) for number in range(20)))
        assert [reply.features["value"].values[0, 0] for reply in replies] == list(range(20))

    talk(site, conversation)


def test_a_query_that_was_given_up_does_not_hold_up_the_next(toys):
    toys.environment |= {"SUCHLIKE_DEADLINE": "3600", "SUCHLIKE_PATIENCE": "3600"}

    async def conversation(call):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(call(words("hang")), 0.1)
        reply = await asyncio.wait_for(call(words("4")), PATIENCE_SECONDS)
        assert reply.features["value"].values[0, 0] == 4

    talk(toys, conversation)


def test_a_query_does_not_wait_behind_ingest(site):
    async def conversation(call):
        slow = asyncio.ensure_future(call(extraction(site.write("slow.toy", "wait"))))
        await call(words("1"))
        assert not slow.done()
        site.go.touch()
        assert (await slow).segments == [(0, 1)]

    talk(site, conversation)


@pytest.mark.parametrize(("word", "reason"), [("crash", "crashed"), ("hang", "hung")])
def test_a_failed_worker_is_replaced(site, word, reason):
    async def conversation(call):
        with pytest.raises(Crashed, match=reason):
            await call(extraction(site.write("bad.toy", word)))
        assert (await call(extraction(site.write("good.toy", 1)))).metadata["duration"] == 1

    talk(site, conversation)


def test_a_second_owner_of_a_store_is_refused_but_a_worker_is_not(toys):
    with deployed(toys, "http", ["toy"]):
        assert "--worker" in toys.run("service", "toy", "--port", 0, status=1).stderr
        with toys.started("service", "toy", "--worker", "--port", 0) as worker:
            url = announced(worker, r"listening on (\S+)\.\n")
            toys.environment["SUCHLIKE_SERVICE_URLS"] = f"toy={url}"

            async def conversation(call):
                assert (await call(words("4"))).features["value"].values[0, 0] == 4
                for request in (messages.Store({}), messages.WriteSamples(b"anywhere")):
                    with pytest.raises(BadRequest, match="does not take"):
                        await call(request)

            talk(toys, conversation)


def test_a_service_over_http_wants_the_token(make_toys, tmp_path):
    toys = make_toys(tmp_path, token="secret")
    with deployed(toys, "http", ["toy"]):
        url = toys.environment["SUCHLIKE_SERVICE_URLS"].removeprefix("toy=")
        assert httpx.post(f"{url}/v1/manifest").status_code == 401


@pytest.mark.parametrize(
    ("variable", "address"), [("NATS_URL", "nats://"), ("SERVICE_URLS", "toy=http://")]
)
def test_a_closed_port_is_unavailable(toys, variable, address):
    toys.environment[f"SUCHLIKE_{variable}"] = f"{address}127.0.0.1:{free_port()}"
    with pytest.raises(Unavailable):
        talk(toys, lambda call: call(messages.GetManifest()))


@pytest.mark.parametrize("message", [messages.GetManifest(), messages.Store({})], ids=type)
def test_a_service_that_listens_and_never_answers_is_unavailable(toys, message):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"toy=http://127.0.0.1:{silent.getsockname()[1]}"
        toys.environment |= {"SUCHLIKE_SERVICE_URLS": url, "SUCHLIKE_DEADLINE": "0.2"}
        with pytest.raises(Unavailable, match=r"did not answer in 0\.2 s"):
            talk(toys, lambda call: call(message))
