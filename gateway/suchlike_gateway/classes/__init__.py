"""Generative classes."""

from suchlike.api.classes import ClassInfo, NewClass
from suchlike.messages import MediaRef
from suchlike_gateway.parts import Parts


async def listed(parts: Parts) -> list[ClassInfo]:
    raise NotImplementedError


async def add(parts: Parts, name: str, new: NewClass) -> ClassInfo:
    raise NotImplementedError


async def remove(parts: Parts, name: str) -> None:
    raise NotImplementedError


async def model_of(parts: Parts, name: str) -> MediaRef | None:
    """What a service describes a class term from. The name goes along as the term's text."""
    raise NotImplementedError


async def enrich(parts: Parts) -> None:
    """Tags the members among the objects that no class has judged yet."""
