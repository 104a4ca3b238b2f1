"""The verbs of finding copies. Both answer only as many items as they can in a short time."""

from typing import ClassVar

import msgspec

from suchlike.api import Metadata
from suchlike.messages.base import Lane, MediaRef, Reply, Request

LOSSES = frozenset(
    {"cropped", "captioned", "grey", "tiny", "flattened", "developed"}
    | {"trimmed", "silent", "stripped", "coarser", "unpainted", "unanimated"}
)
"""Flaws by which a copy lacks some of the content, so that it cannot stand for the other."""


class Suspected(Reply):
    suspects: list[list[int] | None]
    """None for an object that lacks the feature to look by."""


class FindSuspects(Request[Suspected], tag="suspects"):
    needs_store = True
    objects: list[int]


class Comparable(msgspec.Struct):
    media: MediaRef
    metadata: Metadata


class Standing(msgspec.Struct):
    """Of one of two copies."""

    flaws: list[str]
    quality: float


class Compared(Reply):
    verdicts: list[tuple[Standing, Standing] | None]
    """None for two that are not copies."""


class Compare(Request[Compared]):
    lane: ClassVar[Lane] = "ingest"
    pairs: list[tuple[int, int]]
    objects: dict[int, Comparable]
