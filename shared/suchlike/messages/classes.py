"""The verbs of generative classes."""

from typing import ClassVar

import msgspec

from suchlike.messages.base import Lane, MediaRef, Reply, Request, Versions
from suchlike.vectors import Array


class BuiltIn(msgspec.Struct):
    description: str
    samples: int
    revision: str
    """Changes whenever its members may."""


class Learnt(Reply):
    arrays: dict[str, Array]
    """The part of a trained class that these samples make."""


class Judged(Reply):
    members: dict[str, dict[int, float]]
    """For each class, the objects that clearly belong, with their scores."""


class Pictured(Reply):
    jpeg: bytes


class Learn(Request[Learnt]):
    lane: ClassVar[Lane] = "ingest"
    samples: list[MediaRef]
    features: Versions


class Judge(Request[Judged]):
    """Reads feature files, not the index, so that no member is missed."""

    lane: ClassVar[Lane] = "ingest"
    classes: dict[str, MediaRef | None]
    """Each one's file, unless it is built in."""
    objects: list[int]
    features: Versions
    """What all the objects have."""


class PictureClass(Request[Pictured], tag="picture-class"):
    lane: ClassVar[Lane] = "errand"
    name: str
    model: MediaRef | None
