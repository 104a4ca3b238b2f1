"""The HTTP API."""

import logging
from importlib.metadata import version
from typing import Any

import msgspec
from litestar import Litestar, Request, Response, get
from litestar.datastructures import State
from litestar.di import Provide
from litestar.exceptions import HTTPException
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin

from suchlike.errors import SHORTAGES, SuchlikeError
from suchlike.serving import PROBLEM_TYPE, problem
from suchlike_gateway.gateway import Gateway
from suchlike_gateway.http import (
    classes,
    duplicates,
    library,
    maintenance,
    objects,
    openapi,
    operations,
    page,
    search,
    session,
    stream,
)
from suchlike_gateway.http.admission import Admission

ROUTE_MODULES = (
    page,
    search,
    stream,
    objects,
    library,
    classes,
    duplicates,
    maintenance,
    session,
    operations,
)

log = logging.getLogger(__name__)


class _OpenApiDocument(JsonRenderPlugin):
    def render(self, request: Request[Any, Any, Any], openapi_schema: dict[str, Any]) -> bytes:
        search.document_body(openapi_schema)
        openapi.correct(openapi_schema)
        return super().render(request, openapi_schema)


def create_app(gateway: Gateway, owner_key: str) -> Litestar:
    async def provide_gateway() -> Gateway:
        return gateway

    return Litestar(
        [health, *(route for module in ROUTE_MODULES for route in module.ROUTES)],
        middleware=[*operations.middleware(gateway), Admission()],
        dependencies={"gateway": Provide(provide_gateway)},
        state=State({"owner_key": owner_key}),
        exception_handlers={Exception: _as_problem},
        response_headers={"x-content-type-options": "nosniff"},
        openapi_config=OpenAPIConfig(
            "Suchlike",
            version("suchlike"),
            use_handler_docstrings=True,
            # The default pages load scripts from other hosts.
            render_plugins=[_OpenApiDocument(path=["/", "/openapi.json"])],
        ),
        logging_config=None,
    )


@get("/healthz")
async def health() -> dict[str, str]:
    """Liveness. It needs no token."""
    return {"status": "ok"}


def _as_problem(request: Request[Any, Any, Any], error: Exception) -> Response[bytes]:
    if isinstance(error, SuchlikeError):
        status, detail = error.status, str(error)
    elif isinstance(error, msgspec.DecodeError | UnicodeDecodeError | RecursionError):
        status, detail = 400, f"The request is wrong: {error}"
    elif isinstance(error, OSError) and error.errno in SHORTAGES:
        status, detail = 503, f"The server cannot take the request: {error.strerror}."
    elif isinstance(error, HTTPException) and error.status_code < 500:
        extra = error.extra if isinstance(error.extra, list) else []
        faults = [f"{fault.get('key', 'body')}: {fault.get('message')}" for fault in extra]
        status, detail = error.status_code, "; ".join(faults) or error.detail
    else:
        log.error("%s %s failed", request.method, request.url.path, exc_info=error)
        status, detail = 500, "The server failed. Its log has the cause."
    return Response(problem(status, detail), status_code=status, media_type=PROBLEM_TYPE)
