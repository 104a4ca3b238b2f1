"""A ranking of object numbers as the hits that users see."""

from collections.abc import Sequence

import sqlalchemy as sa

from suchlike import api
from suchlike.vectors import SEGMENT_BITS
from suchlike_gateway.catalogue import views
from suchlike_gateway.search.fusion import ObjectScore


def hits(db: sa.Connection, ranked: Sequence[ObjectScore]) -> list[api.Hit]:
    entries = views.entries(db, [scored.number for scored in ranked])
    visible = [scored for scored in ranked if scored.number in entries]
    spans = views.spans(db, [segment.key for scored in visible for segment in scored.segments])
    found = []
    for scored in visible:
        entry, first = entries[scored.number], scored.number << SEGMENT_BITS
        known = [segment for segment in scored.segments if segment.key in spans]
        if not known:
            continue
        segments = [
            api.SegmentHit(f"{entry.id}-{s.key - first}", *spans[s.key], round(s.at, 3), s.score)
            for s in known
        ]
        hit = api.Hit(*entry.fields, known[0].score, scored.categories, scored.verified, segments)
        hit.thumbnail += f"?segment={known[0].key - first}" if segments[0].end else ""
        found.append(hit)
    return found
