"""Words in names, tags and titles: the one feature that the gateway scores itself.

An object scores the share of the query's words that it has, each weighted by its rarity.
"""

import math
import re
from dataclasses import dataclass

import numpy as np
import sqlalchemy as sa
from msgspec.structs import replace
from pyroaring import BitMap

from suchlike.messages import CategoryInfo, FeatureInfo, Manifest
from suchlike.vectors import Array, Matches, objects_of
from suchlike_gateway.catalogue.schema import objects, words
from suchlike_gateway.catalogue.searchable import spellings
from suchlike_gateway.registry import Offer

FEATURE, CATEGORY = "names", "metadata"
INFO = FeatureInfo("", ["text"], neural=False, only_adds=True, verifies_only=False, trainable=False)
ALONE = CategoryInfo("Words in names, tags and subtitles", {}, {"text": 1.0}, "standard")

MAX_WORDS = 48
IMAGINED_OBJECTS = 200
"""Added to the library's count, so that a word is not common merely for want of other files."""
LEAST_SHARE = 0.35
ALL_WORDS, WHOLE_TEXT = 0.85, 0.1
"""The score for having all the words, and the most that is added for having no others."""
SUFFIX = re.compile(r"(?<=\w)\.[a-z][a-z0-9]{1,3}\b(?!\.)|\.3[a-z]{2}\b", re.I)
"""Of a file's name, which is indexed without it."""
FILLERS = frozenset(spellings("a an and are at by for from in is it its of on or the to with"))


@dataclass
class Named:
    """One medium's objects that have some of the words, best first."""

    numbers: Array
    scores: Array

    def matches(self, candidates: Matches) -> Matches:
        """A name speaks for each segment of its object, and leaves the moment as it is."""
        order, owners = np.argsort(self.numbers), objects_of(candidates.segments)
        theirs = np.isin(owners, self.numbers)
        places = order[np.searchsorted(self.numbers, owners[theirs], sorter=order)]
        return Matches.of(candidates.segments[theirs], self.scores[places], candidates.at[theirs])


def offered(offer: Offer) -> Offer:
    """The offer with this feature in every medium."""
    manifests = {name: _with_names(manifest) for name, manifest in offer.manifests.items()}
    return Offer(manifests, {name: {*offer.held[name], (FEATURE, "")} for name in manifests})


def _with_names(manifest: Manifest) -> Manifest:
    category = manifest.categories.get(CATEGORY, ALONE)
    category = replace(category, features={**category.features, FEATURE: 1.0})
    return replace(
        manifest,
        features={**manifest.features, FEATURE: INFO},
        categories={**manifest.categories, CATEGORY: category},
    )


def find(db: sa.Connection, text: str, allowed: BitMap | None) -> dict[str, Named]:
    """By media type."""
    spelt = dict(list(spellings(SUFFIX.sub("", text)).items())[:MAX_WORDS])
    possible = {word for whole, parts in spelt.items() for word in (whole, *parts[:MAX_WORDS])}
    counted = sa.select(words.c.word, sa.func.count()).where(words.c.word.in_(possible))
    known = dict(db.execute(counted.group_by(words.c.word)).all())
    found = [
        word for whole, parts in spelt.items() for word in ([whole] if whole in known else parts)
    ]
    asked = ([word for word in found if word not in FILLERS] or found)[:MAX_WORDS]
    if not (counts := {word: known[word] for word in asked if word in known}):
        return {}
    total = (db.scalar(sa.select(sa.func.max(objects.c.number))) or 0) + IMAGINED_OBJECTS
    rarity = {word: math.log(total / (counts.get(word, 0) + 1)) for word in asked}
    shares = {word: rarity[word] / sum(rarity.values()) for word in counts}
    # Words too common to reach the least share among themselves bring no object of their own.
    commonest = sorted(shares, key=shares.__getitem__)
    telling = commonest[np.searchsorted(np.cumsum(sorted(shares.values())), LEAST_SHARE) :]
    holders = sa.select(words.c.object).where(words.c.word.in_(telling))
    share = sa.func.sum(sa.case(shares, value=words.c.word))
    rows = db.execute(
        sa.select(objects.c.number, objects.c.media_type, share, sa.func.sum(words.c.part))
        .join_from(words, objects)
        .where(words.c.word.in_(counts), words.c.object.in_(holders))
        .group_by(objects.c.number)
        .having(share >= LEAST_SHARE)
    ).all()
    if not (kept := [row for row in rows if allowed is None or row[0] in allowed]):
        return {}
    numbers, media_types, had, parts = map(np.array, zip(*kept, strict=True))
    scores = had**2 * (ALL_WORDS + WHOLE_TEXT * np.minimum(parts, 1))
    order = np.lexsort((numbers, -scores))
    places = {str(name): order[media_types[order] == name] for name in np.unique(media_types)}
    return {name: Named(numbers[theirs], scores[theirs]) for name, theirs in places.items()}
