"""A ranking of object numbers as the hits that users see."""

from collections.abc import Sequence

import sqlalchemy as sa

from suchlike import api
from suchlike.vectors import SEGMENT_BITS
from suchlike_gateway.catalogue import views
from suchlike_gateway.search.fusion import ObjectScore, SegmentScore


def segment_id(entry: views.Entry, key: int) -> str:
    return f"{entry.id}-{key - (entry.number << SEGMENT_BITS)}"


def hits(db: sa.Connection, ranked: Sequence[ObjectScore]) -> list[api.Hit]:
    entries = views.entries(db, [scored.number for scored in ranked])
    visible = [scored for scored in ranked if scored.number in entries]
    spans = views.spans(
        db, {step.key for one in visible for first in one.segments for step in (first, *first.then)}
    )

    def moment(entry: views.Entry, one: SegmentScore) -> tuple[str, float, float, float, float]:
        start, end = spans[one.key]
        return segment_id(entry, one.key), start, end, round(one.at, 3), one.score

    found = []
    for scored in visible:
        entry = entries[scored.number]
        segments = [
            api.SegmentHit(*moment(entry, one), [api.Moment(*moment(entry, s)) for s in one.then])
            for one in scored.segments
            if all(step.key in spans for step in (one, *one.then))
        ]
        if segments:
            explained = scored.categories, scored.contributions, scored.verified
            hit = api.Hit(*entry.fields, segments[0].score, *explained, segments)
            if segments[0].end:
                hit.thumbnail += f"?segment={segments[0].id.partition('-')[2]}"
            found.append(hit)
    return found
