"""ID3, Vorbis, MP4 and RIFF tags, which FFmpeg gives common names, as metadata."""

import re
from collections.abc import Mapping

from suchlike.api import Metadata

TEXTS = {
    "title": ("title",),
    "artist": ("artist", "album_artist", "performer"),
    "album": ("album",),
    "composer": ("composer",),
    "genre": ("genre",),
    "description": ("description", "comment"),
    "keywords": ("keywords",),
    "copyright": ("copyright",),
}
NUMBERS = {"track": ("track",), "bpm": ("bpm", "tbpm", "tmpo")}
DATES = ("date", "year", "creation_time")
LONGEST_TEXT = 2000


def tags_of(*sources: Mapping[str, str]) -> Metadata:
    """The first source that has a tag wins. Ogg keeps them on the stream, most on the file."""
    tags = {
        key.lower(): text.encode(errors="surrogateescape")
        .decode(errors="replace")
        .strip()[:LONGEST_TEXT]
        for source in reversed(sources)
        for key, text in source.items()
    }

    def first(keys: tuple[str, ...]) -> str:
        return next(filter(None, map(tags.get, keys)), "")

    metadata: Metadata = {name: text for name, keys in TEXTS.items() if (text := first(keys))}
    for name, keys in NUMBERS.items():
        if number := re.match(r"\d{1,6}", first(keys), re.ASCII):
            metadata[name] = int(number[0])
    if date := re.match(r"[12]\d{3}(-\d\d(-\d\d(T\d\d:\d\d:\d\d)?)?)?", first(DATES), re.ASCII):
        metadata["date"] = date[0]
    return metadata
