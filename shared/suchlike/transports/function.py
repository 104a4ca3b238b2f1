"""A service on AWS Lambda, behind a function URL that speaks the HTTP transport.

The verbs run in this very process, with no web framework, for the sake of the cold start. Lambda
itself replaces a process that crashes or hangs.
"""

import asyncio
import base64
import threading
from functools import cache
from importlib import import_module
from typing import Any

from suchlike.errors import BadRequest
from suchlike.guard import bears
from suchlike.limits import FUNCTION_BYTES
from suchlike.messages import Describe, Request
from suchlike.settings import PREFIX, Settings
from suchlike.startup import start_lean
from suchlike.tracing import start_logging
from suchlike.transports import CONTENT_TYPE, Transport, worker
from suchlike.transports.responder import Responder


def handler(event: dict[str, Any], context: object) -> dict[str, Any]:
    responder, token = _responder()
    if not bears(event.get("headers", {}).get("authorization", ""), token):
        return {"statusCode": 401}
    body = event.get("body", "")
    request = base64.b64decode(body) if event.get("isBase64Encoded") else body.encode()
    reply = asyncio.run(responder.answer(request, FUNCTION_BYTES))
    return {
        "statusCode": 200,
        "headers": {"content-type": CONTENT_TYPE},
        "body": base64.b64encode(reply).decode(),
        "isBase64Encoded": True,
    }


def function_settings(*required: str) -> Settings:
    """A function has a public address, and keeps nothing on its own disk."""
    start_lean()
    settings = Settings.load(serverless=True)
    if unset := [PREFIX + name.upper() for name in required if not getattr(settings, name)]:
        raise BadRequest(f"This function needs {' and '.join(unset)}.")
    start_logging(settings)
    return settings


@cache
def _responder() -> tuple[Responder, str]:
    settings = function_settings("services", "service_token", "blob_url", "qdrant_url")
    responder = Responder(_InProcess(settings), settings.services[0], stateless_only=False)
    return responder, str(settings.service_token)


class _InProcess(Transport):
    async def exchange(self, service: str, kind: type[Request[Any]], wire: bytes) -> bytes:
        if kind is Describe:
            _expect_a_match()
        return worker.answer(service, wire, _unwatched)

    async def close(self) -> None:
        """It holds nothing."""


@cache
def _expect_a_match() -> None:
    """Loading Qdrant's client is a third of a cold search, and can go on while a model runs."""
    threading.Thread(target=import_module, args=["suchlike.store.server"]).start()


def _unwatched() -> None:
    """Nobody waits for a sign of life."""
