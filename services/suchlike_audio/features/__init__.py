"""The audio descriptors, which the video service also runs on soundtracks."""

from suchlike.feature import Category

CATEGORIES: tuple[Category, ...] = ()
