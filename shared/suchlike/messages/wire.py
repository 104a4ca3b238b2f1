"""Requests and replies as MessagePack."""

from typing import Any

import msgspec
import numpy as np

from suchlike.errors import SuchlikeError, error_for
from suchlike.messages import classes, duplicates, maintenance, verbs
from suchlike.messages.base import Failed, Reply, Request

VERBS: list[type[Request[Any]]] = [
    kind
    for module in (verbs, classes, duplicates, maintenance)
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Request) and kind.__module__ == module.__name__
]
REMOTE_VERBS = [kind for kind in VERBS if kind.remote]


def array_to_wire(array: object) -> tuple[str, tuple[int, ...], bytes]:
    if not isinstance(array, np.ndarray):
        raise NotImplementedError(type(array))
    return array.dtype.str, array.shape, array.tobytes()


def array_from_wire(_: type, wire: tuple[str, list[int], bytes]) -> object:
    dtype, shape, content = wire
    return np.frombuffer(content, dtype).reshape(shape).copy()


def _decoder(kinds: list[Any]) -> msgspec.msgpack.Decoder[Any]:
    union = kinds[0]
    for kind in kinds[1:]:
        union |= kind
    return msgspec.msgpack.Decoder(union, dec_hook=array_from_wire)


_requests = _decoder(VERBS)
_replies = _decoder(Reply.__subclasses__())


def encode(message: Request[Any] | Reply) -> bytes:
    return msgspec.msgpack.encode(message, enc_hook=array_to_wire)


def encode_error(error: SuchlikeError) -> bytes:
    # File names reach error texts, and need not be valid Unicode.
    return encode(Failed(error.status, str(error).encode(errors="replace").decode()))


def decode_request(wire: bytes) -> Request[Any]:
    request: Request[Any] = _requests.decode(wire)
    return request


def decode_reply(wire: bytes) -> Any:
    """The reply, or the error that the service raised."""
    reply = _replies.decode(wire)
    if isinstance(reply, Failed):
        raise error_for(reply.status, reply.detail)
    return reply
