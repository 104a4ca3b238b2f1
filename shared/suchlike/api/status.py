"""The state of a library, and what it is asked to index."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Profile = Literal["standard", "full"]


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


class IndexRequest(Struct, forbid_unknown_fields=True):
    paths: list[str]
    """As in `Paths`. An empty list stands for all sources."""
    profile: Profile = "standard"
    categories: list[str] = []
