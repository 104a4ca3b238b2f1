"""What all requests and replies have in common."""

from typing import ClassVar, Literal

import msgspec

Versions = dict[str, str]
"""Features by name, each with its version."""


class MediaRef(msgspec.Struct):
    """Where a service finds a file: at a path that it shares, or in the blob store."""

    path: bytes | None = None
    root: bytes | None = None
    blob: str | None = None
    name: str = ""


class Reply(msgspec.Struct, tag=True, kw_only=True):
    spent: dict[str, float] = {}
    """Seconds, by feature."""


class Done(Reply):
    pass


class Failed(Reply):
    status: int
    detail: str


Lane = Literal["query", "ingest", "errand"]
"""Lanes have their own processes, so that no query or short errand waits behind ingest."""


class Request[R: Reply](msgspec.Struct, tag=str.lower, kw_only=True):
    request_id: str = ""
    needs_store: ClassVar[bool] = False
    """Only the process that owns the service's collections can answer."""
    lane: ClassVar[Lane] = "query"
    pace: ClassVar[Literal["prompt", "steady", "unhurried"]] = "steady"
    """It must end by the query deadline; or show signs of life; or neither."""
    remote: ClassVar[bool] = True
    """It may be asked over a network."""

    @classmethod
    def verb(cls) -> str:
        return str(cls.__struct_config__.tag)
