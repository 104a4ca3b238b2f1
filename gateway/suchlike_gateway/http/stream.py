"""The WebSocket on which results arrive as the services find them."""

from contextlib import suppress
from typing import Any

import msgspec
from litestar import WebSocket, websocket
from litestar.exceptions import WebSocketDisconnect

from suchlike.api.stream import Told
from suchlike_gateway.gateway import Gateway
from suchlike_gateway.search.conversation import Conversation


@websocket("/v1/stream")
async def stream(socket: WebSocket[Any, Any, Any], gateway: Gateway) -> None:
    async def send(message: Told) -> None:
        # The loop below learns of a closed socket, and ends the queries.
        with suppress(WebSocketDisconnect, OSError, RuntimeError):
            await socket.send_text(msgspec.json.encode(message))

    await socket.accept()
    conversation = Conversation(gateway.parts, gateway, send, socket.state.admit_query)
    try:
        while (event := await socket.receive())["type"] == "websocket.receive":
            await conversation.hear(event.get("text") or event.get("bytes") or "")
    finally:
        await conversation.close()


ROUTES = [stream]
