"""The client's way past a cloud function's limit: a large body goes to the bucket directly."""

from collections.abc import AsyncGenerator

import httpx
import msgspec

from suchlike.limits import FUNCTION_BYTES

ROUTE = "/v1/staging"
BODY_HEADER = "x-suchlike-body"


class Stage(msgspec.Struct):
    url: str
    key: str


class Staging(httpx.Auth):
    """An `Auth` is httpx's hook for making one request into several."""

    def __init__(self, gateway_url: str) -> None:
        self._url = gateway_url.rstrip("/") + ROUTE

    async def async_auth_flow(
        self, request: httpx.Request
    ) -> AsyncGenerator[httpx.Request, httpx.Response]:
        if int(size := request.headers.get("content-length", "0")) > FUNCTION_BYTES:
            headers, timeouts = request.headers.copy(), request.extensions
            del headers["content-length"]
            offer = yield httpx.Request("POST", self._url, headers=headers, extensions=timeouts)
            if offer.is_success:  # Only a serverless gateway makes one.
                stage = msgspec.json.decode(await offer.aread(), type=Stage)
                # Without the token, which is no business of the bucket's.
                put = httpx.Request("PUT", stage.url, extensions=timeouts)
                put.stream, put.headers["content-length"] = request.stream, size
                if (yield put).is_error:
                    return
                headers[BODY_HEADER] = stage.key
                request = httpx.Request(
                    request.method, request.url, headers=headers, extensions=timeouts
                )
        yield request
