"""Workers, NATS and gateways that die or drain, on PostgreSQL and a bucket."""

import asyncio
import json
import signal
from contextlib import ExitStack

import httpx
import nats
import pytest
import sqlalchemy as sa

from suchlike.transports import MAX_ATTEMPTS
from suchlike.transports.nats_link import STREAM
from suchlike_gateway.catalogue.schema import objects
from tests import servers
from tests.deploy.cluster import Cluster, queried_meanwhile, url_of
from tests.fuzzing import metric_samples
from tests.support import PATIENCE_SECONDS, announced, eventually, settled


@pytest.fixture(scope="module")
def cluster(make_toys, tmp_path_factory):
    toys = make_toys(tmp_path_factory.mktemp("f"), workers=1, log_format="json", log_level="info")
    with ExitStack() as exits:
        yield Cluster(exits, toys)


def metric(cluster, name, **labels):
    samples = metric_samples(cluster.client, name)
    return sum(one.value for one in samples if labels.items() <= one.labels.items())


def dropped(cluster, times, name, number):
    """An upload whose job was taken and lost, as by workers that die, but without the wait."""

    async def drop():
        async with await nats.connect(cluster.toys.environment["SUCHLIKE_NATS_URL"]) as client:
            jobs = await client.jetstream().pull_subscribe_bind("toy", STREAM)
            for _ in range(times):
                (job,) = await jobs.fetch(1, PATIENCE_SECONDS)
                await job.nak()

    cluster.begin(f"busy-{name}", -number, "wait")
    upload = cluster.client.upload(cluster.toys.write(name, number, "wait"))
    asyncio.run(drop())
    return upload


def expire_leases(cluster):
    """In place of waiting for that."""
    engine = sa.create_engine(cluster.toys.environment["SUCHLIKE_DATABASE_URL"])
    with engine.begin() as db:
        assert db.execute(
            objects.update().where(objects.c.lessee.is_not(None)), {"leased_until": 0}
        ).rowcount
    engine.dispose()


def test_two_gateways_share_a_library_and_extract_each_file_once(cluster):
    other = cluster.connect(1)
    for number in range(1, 21):
        (other if number % 2 else cluster.client).upload(
            cluster.toys.write(f"{number}.toy", number)
        )
    assert cluster.finish().objects == other.status().objects == {"toy": 20}
    assert cluster.toys.extracted() == {"value": 20, "neural": 20}


def test_one_id_follows_a_request_into_the_service_and_its_features_are_timed(cluster):
    settled(cluster.client)
    gateway, headers = cluster.gateways[0], {"x-request-id": "case-7"}
    cluster.client.upload(cluster.toys.write("timed.toy", 50))
    settled(cluster.client)
    reply = httpx.post(f"{url_of(gateway)}/v1/search", data={"text": "50"}, headers=headers)
    assert reply.headers["x-request-id"] == "case-7"

    def lines(process):
        logged = map(json.loads, process.said().splitlines())
        return [line for line in logged if line["request_id"] == "case-7"]

    assert {"describe", "match"} <= {line["verb"] for line in lines(cluster.owner)}
    assert [line["route"] for line in eventually(lambda: lines(gateway))] == ["/v1/search"]
    for stage in ("extract", "describe", "match"):
        assert metric(cluster, "suchlike_stage_seconds_count", media_type="toy", stage=stage)
        assert metric(cluster, "suchlike_feature_seconds_total", stage=stage, feature="value")


def test_a_killed_workers_file_goes_to_another_while_queries_go_on(cluster):
    cluster.begin("busy.toy", 100, "wait")
    worker = cluster.service("--worker")
    cluster.begin("orphan.toy", 200, "wait", 201)
    assert metric(cluster, "suchlike_queue_depth", media_type="toy") == 2
    assert cluster.best(7) == "7.toy"
    worker.kill()
    assert not cluster.finish().failed
    assert (cluster.best(201), metric(cluster, "suchlike_queue_depth")) == ("orphan.toy", 0)


def test_a_file_that_outlives_its_workers_is_reported(cluster):
    poison = dropped(cluster, MAX_ATTEMPTS, "poison.toy", 400)
    (failure,) = cluster.finish().failed
    assert failure.path.endswith("poison.toy")
    assert "died 3 times" in failure.reason
    cluster.client.delete(poison.id)


def test_a_restart_of_nats_loses_no_work_and_queries_recover(cluster):
    cluster.begin("during.toy", 500, "wait", 501)
    ready = f"{url_of(cluster.gateways[0])}/readyz"
    with queried_meanwhile(cluster.client):
        cluster.nats.close()
        eventually(lambda: httpx.get(ready, timeout=None).status_code == 503)
        cluster.start_nats()
        eventually(lambda: cluster.best(7) == "7.toy")
        assert not cluster.finish().failed
    assert (httpx.get(ready).status_code, cluster.best(501)) == (200, "during.toy")


def test_a_worker_finishes_its_file_on_sigterm(cluster):
    cluster.begin("busy-3.toy", 600, "wait")
    worker = cluster.service("--worker", "--probe-port", 0)
    ready = f"{url_of(worker)}/readyz"
    cluster.begin("drained.toy", 700, "wait")
    assert httpx.get(ready).status_code == 200
    worker.terminate()
    eventually(lambda: httpx.get(ready).status_code == 503)
    cluster.toys.extracted()
    cluster.finish()
    assert (worker.wait(), cluster.toys.extracted()["value"]) == (0, 2)


def test_a_file_is_not_blamed_for_a_worker_that_was_stopped(cluster):
    dropped(cluster, MAX_ATTEMPTS - 1, "long.toy", 750)
    cluster.toys.extracted()
    worker = cluster.service("--worker")
    eventually(cluster.toys.log.exists)
    worker.send_signal(signal.SIGINT)  # As at the end of a drain.
    worker.wait()
    assert (cluster.finish().failed, cluster.best(750)) == ([], "long.toy")


def test_a_gateway_commits_its_jobs_on_sigterm(cluster):
    cluster.gateways[0].terminate()
    cluster.gateways[0].wait()
    cluster.client, gateway = cluster.connect(1), cluster.gateways[1]
    ready = f"{url_of(gateway)}/readyz"
    upload = cluster.begin("last.toy", 800, "wait")
    gateway.terminate()
    eventually(lambda: httpx.get(ready).status_code == 503)
    cluster.toys.extracted()
    cluster.toys.go.touch()
    assert gateway.wait() == 0
    cluster.replace_gateway()
    cluster.finish()
    assert cluster.toys.extracted() == {"value": 1, "neural": 2}
    assert len(cluster.client.object(upload.id).segments) == 2


def test_a_killed_gateways_jobs_pass_to_the_next(cluster):
    before = settled(cluster.client).objects["toy"]
    cluster.begin("held.toy", 900, "wait", 901)
    for number in range(910, 920):
        cluster.client.upload(cluster.toys.write(f"{number}.toy", number))
    cluster.gateways[0].kill()
    cluster.gateways[0].wait()
    expire_leases(cluster)
    cluster.replace_gateway()
    with queried_meanwhile(cluster.client):
        status = cluster.finish()
    assert (status.objects["toy"], status.failed) == (before + 11, [])
    assert (cluster.best(901), cluster.best(919)) == ("held.toy", "919.toy")


def test_nats_without_jetstream_still_extracts(toys):
    toys.write("a.toy", 1)
    with servers.nats(jetstream=False) as toys.environment["SUCHLIKE_NATS_URL"]:
        with toys.started("service", "toy") as service:
            announced(service, "(listening on NATS)")
            assert toys.json("index", toys.folder)["objects"] == {"toy": 1}
        assert "--jetstream" in service.said()
