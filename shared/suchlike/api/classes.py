"""Generative classes of 3D models."""

from typing import Annotated

from msgspec import Meta, Struct

MAX_SAMPLES = 200
MAX_CLASS_BYTES = 1 << 30
MAX_DESCRIPTION = 2000


class ClassInfo(Struct):
    name: str
    description: str
    built_in: bool
    samples: int
    members: int
    """The models that have its tag."""


class NewClass(Struct, forbid_unknown_fields=True):
    meshes: Annotated[list[bytes], Meta(max_length=MAX_SAMPLES)] = []
    """Whole files, whose content tells their format. Without any, a built-in class is restored."""
    description: Annotated[str, Meta(max_length=MAX_DESCRIPTION)] = ""
    categories: list[str] = []
    """Train only these, instead of all that the library has."""
