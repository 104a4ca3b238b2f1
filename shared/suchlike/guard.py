"""The guard in front of every HTTP listener of ours, and the session that a browser signs in to."""

import hmac
import ipaddress
import time
from collections.abc import Mapping, Sequence
from urllib.parse import urlsplit

from suchlike.errors import Forbidden, SuchlikeError, Unauthorized

Headers = Mapping[str, str]

SESSION_SECONDS = 30 * 24 * 3600


def refusal(path: str, headers: Headers, tokens: Sequence[str], page: bool) -> SuchlikeError | None:
    """With tokens, a request needs one of them. Without, it must not come from another site.

    A listener with a `page` lets anyone load it and sign in, and takes session cookies.
    """
    if path in ("/healthz", "/readyz"):
        return None
    if not tokens:
        return _check_host(headers) or _check_site(headers)
    if any(bears(headers.get("authorization", ""), token) for token in tokens):
        return None
    if page and (path == "/" or (path.startswith("/web/") and ".." not in path)):
        return None
    if page and (path == "/v1/session" or any(has_session(headers, token) for token in tokens)):
        return _check_site(headers)
    return Unauthorized("Send the server's SUCHLIKE_TOKEN as a bearer token.")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def bears(authorization: str, token: str) -> bool:
    scheme, _, given = authorization.partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.encode(), token.encode())


def cookie_name(token: str) -> str:
    """Browsers ignore the port, so two servers on one host need different names."""
    return f"suchlike-{_signature(token, 'name')[:8]}"


def session(token: str, expiry: int) -> str:
    """Signed and not stored, so that it outlasts a restart and any gateway can check it."""
    return f"{expiry}.{_signature(token, f'session until {expiry}')}"


def _signature(token: str, text: str) -> str:
    return hmac.new(token.encode(), text.encode(), "sha256").hexdigest()


def has_session(headers: Headers, token: str) -> bool:
    ours = cookie_name(token)
    for cookie in headers.get("cookie", "").split(";"):
        name, _, value = cookie.strip().partition("=")
        expiry = value.partition(".")[0][:12]
        is_current = name == ours and expiry.isdecimal() and int(expiry) > time.time()
        if is_current and hmac.compare_digest(value.encode(), session(token, int(expiry)).encode()):
            return True
    return False


def _check_host(headers: Headers) -> SuchlikeError | None:
    """A page on any site can make a browser call loopback under the site's own name."""
    try:
        local = is_loopback(urlsplit(f"//{headers.get('host', '')}").hostname or "")
    except ValueError:
        local = False
    return None if local else Forbidden("Without a token, this server answers only to localhost.")


def _check_site(headers: Headers) -> SuchlikeError | None:
    """A link from elsewhere may open a page of ours, but no more. Another port is another site."""
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    embedded = site in ("cross-site", "same-site") and headers.get("sec-fetch-dest") != "document"
    foreign = origin is not None and origin.partition("://")[2] != headers.get("host")
    # The browser's own word holds even behind a proxy that changes the host.
    if embedded or (foreign and site != "same-origin"):
        return Forbidden("Requests from another site's pages are refused.")
    return None
