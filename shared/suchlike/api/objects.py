"""Objects, as they are listed, found and annotated."""

import re
from typing import Annotated, Literal

from msgspec import Meta, Struct

Metadata = dict[str, str | int | float | bool]
Order = Literal["oldest", "newest"]
"""By arrival in the library."""

MAX_UPLOAD_BYTES = 64 << 30
MAX_TABLE_BYTES = 100_000_000
MAX_TAGS = 1000
"""For one object, as is `MAX_FIELDS`."""
MAX_FIELDS = 200

ID = re.compile(r"(?P<object>[0-9a-f]{32})(?:-(?P<segment>[0-9]{1,7}))?")
"""An object's id is the hash of its content. A segment's adds its position."""


class Segment(Struct):
    id: str
    start: float
    end: float


class Moment(Segment):
    at: float
    score: float


class SegmentHit(Moment, omit_defaults=True):
    then: list[Moment] = []
    """Where a sequence's later steps were found."""


class Object(Struct):
    id: str
    name: str
    paths: list[str]
    media_type: str
    thumbnail: str
    tags: list[str]
    metadata: Metadata


class Hit(Object):
    score: float
    scores: dict[str, float]
    """How well it does in each category alone."""
    contributions: dict[str, float]
    """The part of `score` that each category gave."""
    verified: bool
    segments: list[SegmentHit]


class SearchReply(Struct):
    results: list[Hit]
    missing: list[str]
    timings: dict[str, float]
    terms: list[str]
    """The type that each term was searched as, with `file` and `like` resolved."""
    weights: list[dict[str, float]]
    """For each term, the categories that were searched, with their weights."""


class Membership(Struct):
    """A class that tagged the object."""

    name: str
    description: str
    score: float


class ObjectDetails(Object):
    segments: list[Segment]
    categories: list[str]
    classes: list[Membership]


class ObjectPage(Struct):
    results: list[Object]
    next: str | None


class Upload(Struct):
    """A stored upload. It is searchable once `pending` no longer counts it."""

    id: str
    name: str
    media_type: str


Tags = Annotated[list[str], Meta(max_length=MAX_TAGS)]


class Annotation(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A change to what the user says of an object. None takes a field's value back."""

    add_tags: Tags = []
    remove_tags: Tags = []
    metadata: dict[str, str | int | float | bool | None] = {}


class TagCount(Struct):
    name: str
    objects: int


class SkippedRow(Struct):
    line: int
    reason: str


class Imported(Struct):
    objects: int
    fields: list[str]
    skipped: list[SkippedRow]
