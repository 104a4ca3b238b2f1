"""Signing a browser in. Its pictures, players and sockets cannot send a bearer token."""

import time
from typing import Any

from litestar import Request, Response, delete, get, post
from litestar.datastructures import Cookie
from msgspec import Struct

from suchlike import guard
from suchlike.errors import Unauthorized
from suchlike_gateway.gateway import Gateway


class Session(Struct):
    required: bool
    """The gateway has a token."""
    signed_in: bool


@get("/v1/session")
async def session(request: Request[Any, Any, Any], gateway: Gateway) -> Response[Session]:
    """Whether this browser needs to sign in. It needs no token."""
    token = gateway.settings.token
    signed_in = bool(token and guard.has_session(request.headers, token))
    return Response(Session(bool(token), signed_in), headers={"cache-control": "no-store"})


@post("/v1/session", status_code=204)
async def sign_in(request: Request[Any, Any, Any], gateway: Gateway) -> Response[None]:
    """Trades the bearer token for a cookie, which serves the gateway's own page for 30 days."""
    if not (token := gateway.settings.token):
        return Response(None)
    if not guard.bears(request.headers.get("authorization", ""), token):
        raise Unauthorized("Signing in takes the server's SUCHLIKE_TOKEN as a bearer token.")
    value = guard.session(token, int(time.time()) + guard.SESSION_SECONDS)
    return Response(None, cookies=[_cookie(request, token, value, guard.SESSION_SECONDS)])


@delete("/v1/session")
async def sign_out(request: Request[Any, Any, Any], gateway: Gateway) -> Response[None]:
    """Clears the cookie."""
    token = gateway.settings.token
    return Response(None, cookies=[_cookie(request, token, "", 0)] if token else None)


def _cookie(request: Request[Any, Any, Any], token: str, value: str, seconds: int) -> Cookie:
    # The origin tells of HTTPS even where a proxy ends it.
    secure = request.headers.get("origin", "").startswith("https:")
    name = guard.cookie_name(token)
    return Cookie(
        name, value=value, max_age=seconds, secure=secure, httponly=True, samesite="strict"
    )


ROUTES = [session, sign_in, sign_out]
