"""The verbs of ingest and search: each request with its reply."""

from typing import ClassVar

import msgspec

from suchlike.api import Metadata, PolyLines, Profile
from suchlike.messages.base import Done, Lane, MediaRef, Reply, Request, Versions
from suchlike.messages.classes import BuiltIn
from suchlike.vectors import Description, Matches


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


class Manifest(Reply):
    version: int
    suffixes: list[str]
    sidecar_suffixes: list[str]
    terms: list[str]
    features: dict[str, FeatureInfo]
    categories: dict[str, CategoryInfo]
    classes: dict[str, BuiltIn] = {}


class Identified(Reply):
    recognised: bool
    companions: list[bytes]


class Prepared(Reply):
    unavailable: dict[str, str]
    """Features that cannot run, each with the reason."""


class Extracted(Reply):
    segments: list[tuple[float, float]]
    metadata: Metadata
    finished: bool = True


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
    keep: bool = False
    """More features of this media will be asked for next, so it need not be decoded again."""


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
    weights: dict[str, float] = {}
    """Each feature's share of the term, on any scale."""


class Match(Request[Matched]):
    needs_store = True
    terms: list[MatchTerm]
    versions: Versions
    limit: int
    only: bytes | None = None
    """Object numbers as a Roaring bitmap, as is `without`."""
    without: bytes | None = None
    also: list[int] = []
    """The keys of segments to score besides those that the positive terms find."""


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
    remote = False  # It writes where it is told to.
    folder: bytes
