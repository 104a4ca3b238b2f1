"""Generative classes of 3D models."""

from msgspec import Struct


class ClassInfo(Struct):
    name: str
    description: str
    built_in: bool
    samples: int
    members: int


class NewClass(Struct, forbid_unknown_fields=True):
    meshes: list[bytes]
    description: str = ""
