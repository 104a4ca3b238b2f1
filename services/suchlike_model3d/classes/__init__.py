"""Generative classes: a kind of object, described by a function that builds its members."""

from suchlike_model3d.classes.generators import generator

__all__ = ["generator"]
