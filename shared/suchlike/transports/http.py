"""The HTTP transport: `POST /v1/VERB` to each service, for hosts that only a request can wake."""

from typing import TYPE_CHECKING, Any

import httpx

from suchlike.errors import Unavailable
from suchlike.messages import Request
from suchlike.settings import Settings
from suchlike.transports import Transport
from suchlike.transports.responder import Responder

if TYPE_CHECKING:
    from litestar import Litestar

CONTENT_TYPE = "application/vnd.msgpack"
CONNECT_SECONDS = 5
MAX_MESSAGE_BYTES = 256 << 20


class HttpTransport(Transport):
    def __init__(self, settings: Settings) -> None:
        self._urls = settings.service_urls
        headers = {"authorization": f"Bearer {settings.token}"} if settings.token else {}
        self._client = httpx.AsyncClient(
            headers=headers | {"content-type": CONTENT_TYPE},
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            trust_env=False,  # A proxy for the internet cannot reach our own services.
        )

    async def exchange(self, service: str, kind: type[Request[Any]], wire: bytes) -> bytes:
        workers = None if kind.needs_store else self._urls.get(f"{service}.worker")
        if not (url := workers or self._urls.get(service)):
            raise Unavailable(f"SUCHLIKE_SERVICE_URLS has no address for the {service} service.")
        try:
            response = await self._client.post(f"{url.rstrip('/')}/v1/{kind.verb()}", content=wire)
        except httpx.HTTPError as error:
            raise Unavailable(f"The {service} service did not answer ({error!r}).") from error
        if response.is_error:
            raise Unavailable(f"The {service} service answered HTTP {response.status_code}.")
        return response.content

    async def close(self) -> None:
        await self._client.aclose()


def service_app(responder: Responder) -> "Litestar":
    import litestar

    @litestar.post("/v1/{verb:str}", status_code=200, request_max_body_size=MAX_MESSAGE_BYTES)
    async def answer(body: bytes) -> litestar.Response[bytes]:
        return litestar.Response(await responder.answer(body), media_type=CONTENT_TYPE)

    @litestar.get("/healthz")
    async def health() -> str:
        return "ok"

    return litestar.Litestar([answer, health], openapi_config=None, logging_config=None)
