"""What operators need: metrics, readiness, a log line per request, and a step on demand."""

import asyncio
import logging
import re
import time
import uuid
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Any

from litestar import Response, get, post
from litestar.datastructures import MutableScopeHeaders
from litestar.enums import ScopeType
from litestar.params import Parameter
from litestar.types import ASGIApp, Middleware, Receive, Scope, Send
from prometheus_client import CONTENT_TYPE_LATEST

from suchlike import api
from suchlike.errors import BadRequest, SuchlikeError, Unavailable
from suchlike.tracing import log_event, request_id
from suchlike_gateway import metrics
from suchlike_gateway.gateway import Gateway
from suchlike_gateway.http import large_bodies

REQUEST_ID = re.compile(r"[\w.:=-]{1,128}", re.ASCII)
PROBES = ("/healthz", "/readyz", "/metrics")
READY_SECONDS = 4
STEP_SECONDS = 240

log = logging.getLogger(__name__)


def middleware(gateway: Gateway) -> list[Middleware]:
    gateway.transport.observer = metrics.observe_call
    by_bucket = partial(large_bodies.by_bucket, blobs=gateway.blobs)
    return [_observed, by_bucket] if gateway.settings.serverless else [_observed]


def _observed(app: ASGIApp) -> ASGIApp:
    async def observe(scope: Scope, receive: Receive, send: Send) -> None:
        given = MutableScopeHeaders(scope).get("x-request-id", "")
        request_id.set(id := given if REQUEST_ID.fullmatch(given) else uuid.uuid4().hex)
        if scope["type"] == ScopeType.WEBSOCKET:
            return await app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def send_with_id(message: Any) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", id.encode())]
            await send(message)

        try:
            return await app(scope, receive, send_with_id)
        finally:
            # The template, since a path holds ids and a query holds what the user looks for.
            method, route = scope.get("method"), scope["path_template"]
            seconds = round(time.perf_counter() - started, 4)
            metrics.REQUESTS.labels(method, route, status).observe(seconds)
            if route not in PROBES:
                log_event(log, "served", method=method, route=route, status=status, seconds=seconds)

    return observe


@get("/metrics", media_type="text/plain")
async def prometheus(gateway: Gateway) -> Response[bytes]:
    """Times by route, stage and feature, and the depth of each medium's queue."""
    exposition = await metrics.exposition(gateway.parts)
    return Response(exposition, media_type=CONTENT_TYPE_LATEST.partition("; charset")[0])


@get("/readyz")
async def readiness(gateway: Gateway) -> dict[str, str]:
    """503 while the gateway drains, or cannot reach its stores or NATS. It needs no token."""
    if gateway.pipeline.draining:
        raise Unavailable("The gateway is draining.")
    checks: dict[str, Callable[[], Awaitable[object]]] = {
        "the catalogue": partial(gateway.catalogue.read, lambda db: db.exec_driver_sql("SELECT 1")),
        "the blob store": partial(asyncio.to_thread, gateway.blobs.library_id),
        "NATS": gateway.transport.check,
    }
    for name, check in checks.items():
        try:
            await asyncio.wait_for(check(), READY_SECONDS)
        except (SuchlikeError, TimeoutError) as error:
            # The cause names hosts, and anyone may ask.
            log.warning("Cannot reach %s: %s", name, error)
            raise Unavailable(f"The gateway cannot reach {name}.") from None
    return {"status": "ready"}


@post("/v1/ingest", status_code=200)
async def ingest(
    gateway: Gateway, seconds: Annotated[float, Parameter(gt=0, le=3600)] = STEP_SECONDS
) -> api.Status:
    """For the scheduler of a serverless gateway: one step, which starts jobs for `seconds`."""
    if not gateway.pipeline.scheduled:
        raise BadRequest("This gateway ingests by itself, since SUCHLIKE_SERVERLESS is not set.")
    await gateway.pipeline.step(seconds)
    return await gateway.status()


ROUTES = [prometheus, readiness, ingest, large_bodies.stage]
