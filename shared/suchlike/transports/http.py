"""The HTTP transport: `POST /v1/VERB` to each service, for hosts that only a request can wake."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import httpx

from suchlike.errors import Unavailable
from suchlike.limits import FUNCTION_BYTES
from suchlike.messages import GetManifest, Request
from suchlike.settings import Settings
from suchlike.transports import CONTENT_TYPE, Interrupted, Transport, service_token
from suchlike.transports.parcels import Parcels
from suchlike.transports.responder import Responder

if TYPE_CHECKING:
    from litestar import Litestar

CONNECT_SECONDS = 5
DIED = (500, 502, 504)
"""What a host answers for a function that crashed or ran out of time."""


class HttpTransport(Transport):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._urls, self._parcels = settings.service_urls, Parcels(settings)
        token = service_token(settings)
        headers = {"authorization": f"Bearer {token}"} if token else {}
        self._client = httpx.AsyncClient(
            headers=headers | {"content-type": CONTENT_TYPE},
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx.Limits(max_connections=None),  # Ingest must not use them up.
            trust_env=False,  # A proxy for the internet cannot reach our own services.
        )

    async def exchange(self, service: str, kind: type[Request[Any]], wire: bytes) -> bytes:
        workers = None if kind.needs_store else self._urls.get(f"{service}.worker")
        if not (url := workers or self._urls.get(service)):
            raise Unavailable(f"SUCHLIKE_SERVICE_URLS has no address for the {service} service.")
        parcel = await self._parcels.wrap(wire, FUNCTION_BYTES)
        try:
            reply = await self._post(url.rstrip("/"), kind, parcel)
        except httpx.ReadTimeout:
            silence = f"{self.settings.deadline:g} s"
            raise Unavailable(f"The {service} service did not answer in {silence}.") from None
        except httpx.HTTPError as error:
            began = isinstance(error, httpx.ReadError | httpx.RemoteProtocolError)
            fault = Interrupted if began else Unavailable
            raise fault(f"The {service} service did not answer ({error!r}).") from error
        if reply.is_error:
            fault = Interrupted if reply.status_code in DIED else Unavailable
            raise fault(f"The {service} service answered HTTP {reply.status_code}.")
        return await self._parcels.unwrap(reply.content)

    async def close(self) -> None:
        await self._client.aclose()

    async def _post(self, url: str, kind: type[Request[Any]], parcel: bytes) -> httpx.Response:
        """Work may take any time, as long as the service shows meanwhile that it is there."""
        route, deadline = f"{url}/v1/{kind.verb()}", self.settings.deadline
        brief = httpx.Timeout(deadline, connect=CONNECT_SECONDS)
        if issubclass(kind, GetManifest):
            return await self._client.post(route, content=parcel, timeout=brief)
        posting = asyncio.create_task(self._client.post(route, content=parcel))
        try:
            while not (await asyncio.wait([posting], timeout=deadline))[0]:
                with suppress(httpx.NetworkError, httpx.ProtocolError):  # It may be draining.
                    await self._client.get(f"{url}/healthz", timeout=brief)
            return posting.result()
        finally:
            posting.cancel()
            await asyncio.gather(posting, return_exceptions=True)


def service_app(responder: Responder) -> Litestar:
    import litestar

    @litestar.post("/v1/{verb:str}", status_code=200, request_max_body_size=FUNCTION_BYTES)
    async def answer(
        request: litestar.Request[Any, Any, Any], body: bytes
    ) -> litestar.Response[bytes]:
        # Work for a caller that has gone could overwrite what its successor has since had done.
        work = asyncio.create_task(responder.answer(body, FUNCTION_BYTES))
        gone = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
            return litestar.Response(work.result() if work.done() else b"", media_type=CONTENT_TYPE)
        finally:
            work.cancel()
            gone.cancel()

    @litestar.get(["/healthz", "/readyz"])
    async def health() -> str:
        """It listens only from when it is ready until it starts to drain."""
        return "ok"

    return litestar.Litestar([answer, health], openapi_config=None, logging_config=None)
