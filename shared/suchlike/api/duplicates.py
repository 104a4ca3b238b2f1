"""Groups of copies."""

from msgspec import Struct

from suchlike.api.objects import Object


class Group(Struct):
    media_type: str
    objects: list[Object]
    """Best quality first. One with several paths is a set of identical files."""
    changes: dict[str, list[str]] = {}
    """By id, how a copy is known to fall short of the first, such as "smaller" or "cropped"."""


class Duplicates(Struct):
    groups: list[Group]
    """Those whose copies take the most space first."""
    missing: list[str]
    """Media types whose service did not answer."""
    pending: int = 0
    """Objects still to be compared when `wait` ran out. Asking again goes on with them."""
    unchecked: int = 0
    """Objects left out, for want of their original or of the category that finds copies."""
