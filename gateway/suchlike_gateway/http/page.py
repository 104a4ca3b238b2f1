"""The web page: `/`, and its files under `/web/`."""

from pathlib import Path
from typing import Any

from blake3 import blake3
from litestar import Request, Response, get

from suchlike.errors import NotFound

FOLDER = Path(__file__).parent.with_name("web")
CONTENT_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
FILES = {
    path.relative_to(FOLDER).as_posix(): path
    for path in FOLDER.rglob("*")
    if path.suffix in CONTENT_TYPES
}
POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob:",
    "media-src 'self' blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy to make trusted markup, the browser refuses to parse any text as HTML.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
HEADERS = {
    "content-security-policy": "; ".join(POLICY),
    "referrer-policy": "same-origin",
    # Browsers ask each time, so that old and new modules never meet after an upgrade.
    "cache-control": "no-cache",
}


@get("/", include_in_schema=False, sync_to_thread=True)
def home(request: Request[Any, Any, Any]) -> Response[bytes]:
    return _serve(request, "index.html")


@get("/web/{name:path}", include_in_schema=False, sync_to_thread=True)
def asset(request: Request[Any, Any, Any], name: str) -> Response[bytes]:
    return _serve(request, name.removeprefix("/"))


def _serve(request: Request[Any, Any, Any], name: str) -> Response[bytes]:
    if not (path := FILES.get(name)):
        raise NotFound("The web page has no such file.")
    content = path.read_bytes()
    headers = HEADERS | {"etag": f'"{blake3(content).hexdigest(16)}"'}
    if request.headers.get("if-none-match") == headers["etag"]:
        return Response(b"", status_code=304, headers=headers)
    return Response(content, media_type=CONTENT_TYPES[path.suffix], headers=headers)


ROUTES = [home, asset]
