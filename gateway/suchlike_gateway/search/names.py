"""Words in names, tags and titles: the one feature that the gateway scores itself.

An object scores the share of the query's words that it has, each weighted by its rarity.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import sqlalchemy as sa
from msgspec.structs import replace
from pyroaring import BitMap

from suchlike.messages import CategoryInfo, FeatureInfo, Manifest
from suchlike.vectors import Array, Matches, objects_of
from suchlike_gateway.catalogue.schema import objects, words
from suchlike_gateway.catalogue.searchable import spellings
from suchlike_gateway.catalogue.sql import packed, unpacked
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
DOTTED = re.compile(r"(?<=\S)\.(?!\d+\b)\w{2,4}\b(?!\.\w)")
"""May be the suffix of a file's name, which is indexed without it."""
FILLERS = frozenset(spellings("a an and are at by for from in is it its of on or the to with"))


@dataclass
class Named:
    """One medium's objects that have some of the words, best first."""

    numbers: Array
    scores: Array

    @classmethod
    def of(cls, by_score: Mapping[float, BitMap]) -> Self:
        scores = sorted(by_score, reverse=True)
        numbers = [np.array(by_score[score].to_array(), np.int64) for score in scores]
        return cls(np.concatenate(numbers), np.repeat(scores, list(map(len, numbers))))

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


def find(db: sa.Connection, text: str, offer: Offer, allowed: BitMap | None) -> dict[str, Named]:
    """By media type."""
    suffixes = {suffix for manifest in offer.manifests.values() for suffix in manifest.suffixes}
    bare = DOTTED.sub(lambda dotted: "" if dotted[0].lower() in suffixes else dotted[0], text)
    spelt = dict(list(spellings(bare).items())[:MAX_WORDS])
    possible = {word for whole, parts in spelt.items() for word in (whole, *parts[:MAX_WORDS])}
    counted = sa.select(words.c.word, sa.func.count()).where(words.c.word.in_(possible))
    known = dict(db.execute(counted.group_by(words.c.word)).all())
    # Media are known by their content too, under suffixes that no service lists.
    unlisted = {word for dotted in DOTTED.findall(bare) for word in spellings(dotted)}
    found = [
        word
        for whole, parts in spelt.items()
        if whole in known or whole not in unlisted
        for word in ([whole] if whole in known else parts)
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
    each = (
        sa.select(words.c.object, share.label("had"), sa.func.sum(words.c.part).label("parts"))
        .where(words.c.word.in_(counts))
        .group_by(words.c.object)
        .having(share >= LEAST_SHARE)
    )
    if len(telling) < len(counts):
        each = each.where(words.c.object.in_(holders))
    return _ranked(db, each.subquery(), allowed)


def _ranked(db: sa.Connection, each: sa.Subquery, allowed: BitMap | None) -> dict[str, Named]:
    """Objects that tie come in one row, since all of a camera's names share a word."""
    alike = objects.c.media_type, each.c.had, each.c.parts
    rows = db.execute(
        sa.select(*alike, packed(each.c.object))
        .join_from(each, objects, objects.c.number == each.c.object)
        .group_by(*alike)
    )
    ties: dict[str, dict[float, BitMap]] = defaultdict(lambda: defaultdict(BitMap))
    for media_type, had, parts, text in rows:
        if numbers := unpacked(text) if allowed is None else unpacked(text) & allowed:
            ties[media_type][had**2 * (ALL_WORDS + WHOLE_TEXT * min(parts, 1))] |= numbers
    return {media_type: Named.of(theirs) for media_type, theirs in ties.items()}
