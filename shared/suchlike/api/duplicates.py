"""Groups of copies."""

from msgspec import Struct

from suchlike.api.objects import Object


class Group(Struct):
    media_type: str
    objects: list[Object]
    """Best quality first. One with several paths is a set of identical files."""
    changes: dict[str, list[str]] = {}


class Duplicates(Struct):
    groups: list[Group]
    missing: list[str]
    pending: int = 0
    unchecked: int = 0
