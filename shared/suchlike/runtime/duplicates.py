"""The verbs of finding copies: a lookup in the store, and a comparison that any worker can make."""

import time
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import islice

from suchlike.duplicates import MOST_SUSPECTS, Suspect
from suchlike.errors import NotFound
from suchlike.feature_files import FeatureFile
from suchlike.index import Index
from suchlike.messages.duplicates import Compare, Compared, FindSuspects, Standing, Suspected
from suchlike.runtime.context import Context, Handlers

LOOKUP_SECONDS = 0.05
"""A search waits for this long at most, and for the lookup then under way."""
COMPARING_SECONDS = 2.0
SUSPECTS_KEPT = 8


def suspects(context: Context, request: FindSuspects) -> Suspected:
    if not (check := context.service.duplicates):
        return Suspected([[] for _ in request.objects])
    name, version = check.feature.name, str(check.feature.version)
    index = Index(context.store, context.blobs, name, version, check.feature.space)

    def of(number: int) -> list[int] | None:
        try:
            file = FeatureFile(context.blobs, number)
        except NotFound:
            return None
        if file.versions.get(name) != version:
            return None
        if not (stored := file.feature(name)) or not len(stored.rows().times):
            return []
        others = dict.fromkeys(n for n in check.suspects(number, stored, index) if n != number)
        return list(islice(others, MOST_SUSPECTS))

    return Suspected(_for_a_while(LOOKUP_SECONDS, of, request.objects))


def compare(context: Context, request: Compare) -> Compared:
    check = context.service.duplicates
    assert check, "only a service with a check names suspects"

    @lru_cache(SUSPECTS_KEPT)
    def suspect(number: int) -> Suspect | None:
        stored, known = (
            FeatureFile(context.blobs, number).feature(check.feature.name),
            request.objects[number],
        )
        opened = partial(context.opened, known.media)
        return check.suspect(stored, known.metadata, opened, context.alive) if stored else None

    def verdict(pair: tuple[int, int]) -> tuple[Standing, Standing] | None:
        context.alive()
        one, other = map(suspect, pair)
        if not (one and other and (flaws := check.compare(one, other))):
            return None
        return (
            Standing(sorted(flaws[0]), check.quality(one)),
            Standing(sorted(flaws[1]), check.quality(other)),
        )

    return Compared(_for_a_while(COMPARING_SECONDS, verdict, request.pairs))


def _for_a_while[Item, Answer](
    seconds: float, answer: Callable[[Item], Answer], items: Iterable[Item]
) -> list[Answer]:
    end, answers = time.monotonic() + seconds, []
    for item in items:
        answers.append(answer(item))
        if time.monotonic() > end:
            break
    return answers


HANDLERS: Handlers = {FindSuspects: suspects, Compare: compare}
