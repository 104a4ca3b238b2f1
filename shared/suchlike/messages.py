"""The services' verbs: each request with its reply, and their MessagePack form."""

from typing import Any, ClassVar, Generic, Literal, TypeVar

import msgspec
import numpy as np

from suchlike.api import Metadata, PolyLines, Profile
from suchlike.errors import SuchlikeError, error_for
from suchlike.vectors import Description, Matches

Versions = dict[str, str]
"""Features by name, each with its version."""


class MediaRef(msgspec.Struct):
    """Where a service finds a file: at a path that it shares, or in the blob store."""

    path: bytes | None = None
    root: bytes | None = None
    blob: str | None = None
    name: str = ""


class FeatureInfo(msgspec.Struct):
    version: str
    terms: list[str]
    neural: bool
    only_adds: bool
    verifies_only: bool
    trainable: bool


class CategoryInfo(msgspec.Struct):
    summary: str
    features: dict[str, float]
    mix: dict[str, float]
    profile: Profile


class Reply(msgspec.Struct, tag=True):
    pass


class Done(Reply):
    pass


class Failed(Reply):
    status: int
    detail: str


class Manifest(Reply):
    version: int
    suffixes: list[str]
    sidecar_suffixes: list[str]
    terms: list[str]
    features: dict[str, FeatureInfo]
    categories: dict[str, CategoryInfo]


class Identified(Reply):
    recognised: bool
    companions: list[bytes]


class Prepared(Reply):
    unavailable: dict[str, str]
    """Features that cannot run, each with the reason."""


class Extracted(Reply):
    segments: list[tuple[float, float]]
    metadata: Metadata


class Described(Reply):
    features: dict[str, Description]
    unavailable: dict[str, str]


class Matched(Reply):
    terms: list[dict[str, Matches]]
    """For each term and feature. A segment that a feature leaves out scores 0 there."""


class Trained(Reply):
    features: Versions


class Excerpted(Reply):
    blob: str
    content_type: str


R = TypeVar("R", bound=Reply)
Lane = Literal["query", "ingest", "errand"]
"""Lanes have their own processes, so that no query or short errand waits behind ingest."""


class Request(msgspec.Struct, Generic[R], tag=str.lower):
    needs_store: ClassVar[bool] = False
    """Only the process that owns the service's collections can answer."""
    lane: ClassVar[Lane] = "query"
    pace: ClassVar[Literal["prompt", "steady", "unhurried"]] = "steady"
    """It must end by the query deadline; or show signs of life; or neither."""

    @classmethod
    def verb(cls) -> str:
        return str(cls.__struct_config__.tag)


class GetManifest(Request[Manifest], tag="manifest"):
    lane: ClassVar[Lane] = "errand"


class Wake(GetManifest, tag="wake"):
    """Starts the process that answers queries, before one needs it."""

    lane = "query"


class Identify(Request[Identified]):
    lane: ClassVar[Lane] = "errand"
    media: MediaRef


class IdentifyTerm(Identify, tag="identify-term"):
    lane = "query"
    pace = "prompt"


class Prepare(Request[Prepared]):
    lane = "ingest"
    pace = "unhurried"
    features: Versions


class Extract(Request[Extracted]):
    lane = "ingest"
    number: int
    media: MediaRef | None
    features: Versions
    fresh: bool
    """Start the object anew, with segments and previews, instead of adding features to it."""


class Describe(Request[Described]):
    pace = "prompt"
    term: str
    features: Versions
    media: MediaRef | None = None
    text: str = ""
    paths: PolyLines = []
    background: PolyLines = []
    like: tuple[int, int | None] | None = None
    """A stored object's number, and a segment's position unless all of it is meant."""


class Store(Request[Done]):
    needs_store = True
    objects: dict[int, Versions]


class Forget(Request[Done]):
    needs_store = True
    objects: list[int]
    keep: list[tuple[str, str]] | None = None
    """If given, the collections of all other feature versions are dropped."""


class MatchTerm(msgspec.Struct):
    features: dict[str, Description]
    positive: bool = True


class Match(Request[Matched]):
    needs_store = True
    terms: list[MatchTerm]
    versions: Versions
    limit: int
    only: bytes | None = None
    """Object numbers as a Roaring bitmap, as is `without`."""
    without: bytes | None = None


class Train(Request[Trained]):
    lane = "ingest"
    pace = "unhurried"
    features: list[str]
    objects: dict[int, MediaRef]


class CutExcerpt(Request[Excerpted], tag="excerpt"):
    lane = "errand"
    media: MediaRef
    start: float
    end: float


class WriteSamples(Request[Done], tag="samples"):
    lane = "ingest"
    folder: bytes


REMOTE_VERBS: tuple[type[Request[Any]], ...] = (
    GetManifest, Wake, Identify, IdentifyTerm, Prepare, Extract, Describe,
    Store, Forget, Match, Train, CutExcerpt,
)  # fmt: skip
"""What may be asked over a network. `samples` writes where it is told to, so it stays local."""


def _array_to_wire(array: object) -> tuple[str, tuple[int, ...], bytes]:
    if not isinstance(array, np.ndarray):
        raise NotImplementedError(type(array))
    return array.dtype.str, array.shape, array.tobytes()


def _array_from_wire(_: type, wire: tuple[str, list[int], bytes]) -> object:
    dtype, shape, content = wire
    return np.frombuffer(content, dtype).reshape(shape).copy()


def _decoder(kinds: list[Any]) -> "msgspec.msgpack.Decoder[Any]":
    union = kinds[0]
    for kind in kinds[1:]:
        union |= kind
    return msgspec.msgpack.Decoder(union, dec_hook=_array_from_wire)


_requests = _decoder([*REMOTE_VERBS, WriteSamples])
_replies = _decoder(Reply.__subclasses__())


def encode(message: Request[Any] | Reply) -> bytes:
    return msgspec.msgpack.encode(message, enc_hook=_array_to_wire)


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
