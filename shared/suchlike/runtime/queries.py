"""The verbs that say what can be asked, and turn a term into vectors."""

import math
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from contextvars import copy_context
from typing import Any

from suchlike import messages
from suchlike.errors import Unavailable
from suchlike.feature import Feature, TrainableFeature
from suchlike.feature_files import FeatureFile
from suchlike.runtime.context import Context
from suchlike.service import Source, TermInput
from suchlike.tracing import spending
from suchlike.vectors import Description, Rows, Vectors, join

_beside = ThreadPoolExecutor(1)
_described_before: set[tuple[str, str]] = set()
_kept: list[tuple[messages.MediaRef, list[object]]] = []
"""The term that this process described last, decoded, if it was asked to keep it."""


def manifest(context: Context, _: messages.GetManifest) -> messages.Manifest:
    service = context.service
    return messages.Manifest(
        version=service.version,
        suffixes=list(service.suffixes),
        sidecar_suffixes=list(service.sidecar_suffixes),
        terms=list(service.terms),
        features={
            name: messages.FeatureInfo(
                str(feature.version),
                list(feature.terms),
                feature.neural,
                feature.only_adds or feature.verifies_only,
                feature.verifies_only,
                trainable=isinstance(feature, TrainableFeature),
            )
            for name, feature in context.declared.items()
        },
        categories={
            category.name: messages.CategoryInfo(
                category.summary,
                {feature.name: weight for feature, weight in category.features.items()},
                dict(category.mix),
                category.profile,
            )
            for category in service.categories
        },
        classes=service.classifier.built_in() if service.classifier else {},
    )


def describe(context: Context, request: messages.Describe) -> messages.Described:
    unavailable: dict[str, str] = {}
    parts: dict[str, list[Vectors]] = defaultdict(list)
    found = _recalled(context, request) if request.like else _read(context, request, unavailable)
    for name, vectors in found:
        parts[name].append(vectors)
    joined = {name: join(pieces) for name, pieces in parts.items() if name not in unavailable}
    descriptions = {
        name: Description(vectors.values, vectors.times, vectors.evidence, term=request.term)
        for name, vectors in joined.items()
        if len(vectors.times)
    }
    return messages.Described(descriptions, unavailable)


def _read(
    context: Context, request: messages.Describe, unavailable: dict[str, str]
) -> Iterator[tuple[str, Vectors]]:
    features = context.features(request.features)
    for feature in features:
        feature.anticipate(request.term)
    # The first time, a feature imports what it needs, and two threads that do so can deadlock.
    warm = (one for one in features if (one.name, request.term) in _described_before)
    aside = [one for one in warm if one.described_aside]
    # Models come last, since they may still be loading.
    inline = sorted((one for one in features if one not in aside), key=lambda one: one.neural)

    def described(decoded: object, some: list[Feature[Any]]) -> list[tuple[str, Vectors]]:
        found = []
        for feature in some:
            if feature.name not in unavailable:
                try:
                    with spending(feature.name):
                        if vectors := feature.describe(decoded, request.term):
                            found.append((feature.name, vectors))
                            _described_before.add((feature.name, request.term))
                except Unavailable as error:
                    unavailable[feature.name] = str(error)
        return found

    with context.opened(request.media) if request.media else nullcontext() as source:
        later = []
        try:
            for decoded in _decoded(context, request, source):
                context.alive()
                if aside:
                    later.append(_beside.submit(copy_context().run, described, decoded, aside))
                yield from described(decoded, inline)
        finally:
            wait(later)
        for future in later:
            yield from future.result()


def _decoded(
    context: Context, request: messages.Describe, source: Source | None
) -> Iterator[object]:
    kept = _kept.pop() if _kept else None
    if kept and kept[0] == request.media:
        yield from kept[1]
        return
    content, products = TermInput(source, request.text, request.paths, request.background), []
    for decoded in context.service.terms[request.term](content):
        if request.keep:
            products.append(decoded)
        yield decoded
    if request.keep and request.media:
        _kept.append((request.media, products))


def _recalled(context: Context, request: messages.Describe) -> Iterator[tuple[str, Vectors]]:
    assert request.like
    number, position = request.like
    file = FeatureFile(context.blobs, number)
    origin = file.segments[position or 0, 0]
    for name, version in request.features.items():
        if file.versions.get(name) != version or not (stored := file.feature(name)):
            continue
        span = (-math.inf, math.inf) if position is None else stored.span_of(position)
        if vectors := context.feature(name, version).recall(stored, *span):
            evidence = {
                kind: Rows(rows.values, rows.times - origin)
                for kind, rows in vectors.evidence.items()
            }
            yield name, Vectors(vectors.values, vectors.times - origin, evidence)
