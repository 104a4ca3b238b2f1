"""The public API's queries and replies. Times are in seconds."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from msgspec import Meta, Struct

from suchlike.errors import BadRequest

Metadata = dict[str, str | int | float | bool]
Profile = Literal["standard", "full"]

MAX_LIMIT = 2000
MAX_TERMS = 16
MAX_QUERY_BYTES = 1 << 30
MAX_UPLOAD_BYTES = 64 << 30

ID = re.compile(r"(?P<object>[0-9a-f]{32})(?:-(?P<segment>[0-9]{1,7}))?")
"""An object's id is the hash of its content. A segment's adds its position."""

Limit = Annotated[int, Meta(ge=1, le=MAX_LIMIT)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
PolyLines = Annotated[
    list[Annotated[list[tuple[Fraction, Fraction]], Meta(max_length=10_000)]], Meta(max_length=100)
]


class Term(Struct, forbid_unknown_fields=True, omit_defaults=True):
    type: str = "file"
    """`file` stands for the media type of `data`, whichever that is."""
    data: bytes | None = None
    name: str | None = None
    text: Annotated[str, Meta(max_length=10_000)] | None = None
    id: str | None = None
    paths: PolyLines = []
    background: PolyLines = []
    categories: dict[str, Annotated[float, Meta(ge=0, le=1e6)]] = {}
    weight: Annotated[float, Meta(ge=-1e6, le=1e6)] = 1.0


def parse_categories(texts: Iterable[str]) -> dict[str, float]:
    """From such as `edge` and `semantic=2`."""
    weights = {}
    for text in texts:
        name, given, weight = text.partition("=")
        try:
            weights[name.strip()] = float(weight) if given else 1.0
        except ValueError:
            raise BadRequest(f"Cannot read {text!r}. Write it like edge or edge=0.5.") from None
    return weights


class Component(Struct, forbid_unknown_fields=True):
    terms: Annotated[list[Term], Meta(min_length=1, max_length=MAX_TERMS)]


class Condition(Struct, forbid_unknown_fields=True):
    field: str
    op: Literal["=", "==", "!=", "<", "<=", ">", ">=", "contains"]
    value: str | float | bool

    @classmethod
    def parse(cls, text: str) -> Self:
        """From such as `duration>60` or `artist contains Bach`."""
        parts: Any = re.fullmatch(
            r"\s*([\w.]+)\s*([=!<>]=|[=<>]|(?<=\s)contains\s)(.+)", text, re.S
        )
        if not parts:
            raise BadRequest(f"Cannot read the filter {text!r}. Write it like 'duration>60'.")
        return cls(parts[1], parts[2].strip(), parts[3].strip())


class Query(Struct, forbid_unknown_fields=True, omit_defaults=True):
    components: Annotated[list[Component], Meta(min_length=1, max_length=MAX_TERMS)]
    media_types: list[str] = []
    where: Annotated[list[Condition], Meta(max_length=100)] = []
    limit: Limit = 50
    min_score: Fraction = 0.0


class Segment(Struct):
    id: str
    start: float
    end: float


class SegmentHit(Segment):
    at: float
    score: float


class Object(Struct):
    id: str
    name: str
    paths: list[str]
    media_type: str
    thumbnail: str


class Hit(Object):
    score: float
    scores: dict[str, float]
    verified: bool
    segments: list[SegmentHit]


class SearchReply(Struct):
    results: list[Hit]
    missing: list[str]
    timings: dict[str, float]
    terms: list[str]
    """The type that each term was searched as, with `file` and `like` resolved."""


class ListedObject(Object):
    metadata: Metadata


class ObjectDetails(ListedObject):
    segments: list[Segment]
    categories: list[str]


class ObjectPage(Struct):
    results: list[ListedObject]
    next: str | None


class Upload(Struct):
    """A stored upload. It is searchable once `pending` no longer counts it."""

    id: str
    name: str
    media_type: str


class Failure(Struct):
    path: str
    reason: str


class Progress(Struct):
    """The pending work, by stage."""

    files_to_read: int
    bytes_to_read: int
    objects_to_recognise: int
    scans: int = 0
    """Scans under way, which may find more."""


class Postponed(Struct):
    """Work that cannot be done now, such as for want of a model. A later run tries again."""

    reason: str
    objects: int


class Status(Struct):
    objects: dict[str, int]
    pending: int
    progress: Progress
    failed: list[Failure]
    postponed: list[Postponed]
    offline: list[str]
    services: dict[str, Literal["up", "down"]]
    stalled: str | None = None
    """Why pending work is not advancing, if it is not."""


class CategoryInfo(Struct):
    name: str
    summary: str
    profile: Profile
    terms: list[str]
    media_types: list[str]
    extracted: bool
    mix: dict[str, float]
    """Its weight for each type of term that names no categories."""


class Paths(Struct, forbid_unknown_fields=True):
    paths: Annotated[list[str], Meta(min_length=1)]
    """Absolute, on the gateway's machine, as `file:` URIs so that any name survives JSON."""


class IndexRequest(Paths):
    profile: Profile = "standard"
    categories: list[str] = []
