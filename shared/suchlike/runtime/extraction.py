"""The verbs that read an object's media."""

import hashlib
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from suchlike import heap, messages
from suchlike.array_files import write_arrays
from suchlike.blobs import scratch_key
from suchlike.errors import BadRequest, NotFound, Unavailable, Unreadable
from suchlike.feature import Feature, TrainableFeature
from suchlike.feature_files import FeatureFile, write_feature_file
from suchlike.previews import Previews, write_previews
from suchlike.runtime.context import Context, training_key
from suchlike.runtime.parts import Parts, counted
from suchlike.service import Checkpoint, Preview, Summary
from suchlike.tracing import spending
from suchlike.vectors import Vectors, join

MANY_SEGMENTS = 100
"""After so many, the heap is trimmed: what is kept of a long film lies between its freed frames."""


def identify(context: Context, request: messages.Identify) -> messages.Identified:
    service = context.service
    with suppress(Unreadable), context.opened(request.media) as source:
        if service.recognises(source):
            companions = service.companions(source) if service.companions else ()
            return messages.Identified(True, [os.fsencode(path) for path in companions])
    return messages.Identified(False, [])


def prepare(context: Context, request: messages.Prepare) -> messages.Prepared:
    unavailable = {}
    for feature in context.features(request.features):
        try:
            feature.prepare()
        except Unavailable as error:
            unavailable[feature.name] = str(error)
    return messages.Prepared(unavailable)


def extract(context: Context, request: messages.Extract) -> messages.Extracted:
    features = context.features(request.features)
    earlier = None if request.fresh else FeatureFile(context.blobs, request.number)
    revived = not request.fresh and all(feature.neural for feature in features)
    wanted = {feature.reads for feature in features} | ({Preview} if request.fresh else set())
    parts = Parts(context, request)
    work, summary = parts.work, Summary()
    stream = _decoded(
        context, request.number, request.media, frozenset(wanted), revived, work.state
    )
    for decoded in stream:
        if isinstance(decoded, Preview):
            work.previews.append(decoded)
            if not len(work.previews) % MANY_SEGMENTS:
                heap.trim()
        elif isinstance(decoded, Summary):
            summary = decoded
        elif isinstance(decoded, Checkpoint) and parts.pauses_at(decoded):
            stream.close()
            return messages.Extracted([], {}, finished=False)
        for name, vectors in _vectors(features, decoded):
            work.vectors.setdefault(name, []).append(vectors)

    segments = earlier.segments if earlier else np.array(summary.segments, np.float64)
    if len(segments) > MANY_SEGMENTS:
        heap.trim()
    if request.fresh:
        write_previews(context.blobs, request.number, work.previews)
    work.previews.clear()
    joined = {name: join(work.vectors.pop(name)) for name in list(work.vectors)}
    write_feature_file(context.blobs, request.number, segments, request.features, joined, earlier)
    parts.finish()
    return messages.Extracted(segments.tolist(), summary.metadata)


def _decoded(
    context: Context,
    number: int,
    media: messages.MediaRef | None,
    wanted: frozenset[type],
    from_previews: bool,
    state: bytes = b"",
) -> Generator[object]:
    """The media from a checkpoint's `state` on, with further checkpoints."""
    service = context.service
    if from_previews and service.revive:
        previews = Previews(context.blobs, number)
        first = next(map(service.revive, previews), None)
        if all(isinstance(first, kind) for kind in wanted):  # A video's previews give no sound.
            for item in counted(previews, state, context.alive):
                yield service.revive(item) if isinstance(item, Preview) else item
            return
    if media is None:
        raise NotFound("The original is offline.")
    with context.opened(media) as source:
        if not service.resume:
            yield from counted(service.decode(source, wanted), state, context.alive)
            return
        for item in (
            service.resume(source, wanted, state) if state else service.decode(source, wanted)
        ):
            context.alive()
            yield item


def _vectors(features: Sequence[Feature[Any]], decoded: object) -> Iterator[tuple[str, Vectors]]:
    for feature in features:
        if not isinstance(decoded, feature.reads):
            continue
        with spending(feature.name):
            vectors = feature.extract(decoded)
        if vectors:
            values = feature.space.conform(vectors.values)
            yield feature.name, Vectors(values, vectors.times, vectors.evidence)


def train(context: Context, request: messages.Train) -> messages.Trained:
    def examples(kind: type) -> Iterator[object]:
        for number, media in request.objects.items():
            with suppress(Unreadable):
                stream = _decoded(context, number, media, frozenset([kind]), from_previews=True)
                yield from (decoded for decoded in stream if isinstance(decoded, kind))

    versions = {}
    for name in request.features:
        feature = context.declared[name]
        assert isinstance(feature, TrainableFeature), "the manifest says which are"
        arrays = feature.train(examples(feature.reads))
        digest = hashlib.sha256(b"".join(arrays[part].tobytes() for part in sorted(arrays)))
        versions[name] = f"{feature.version}-{digest.hexdigest()[:8]}"
        write_arrays(context.blobs, training_key(name, versions[name]), arrays)
    return messages.Trained(versions)


def excerpt(context: Context, request: messages.CutExcerpt) -> messages.Excerpted:
    if not context.service.excerpt:
        raise BadRequest(f"Objects of type {context.service.name} have no excerpts.")
    with context.opened(request.media) as source:
        cut = context.service.excerpt(source, request.start, request.end)
    context.blobs.put(key := scratch_key(), cut.content)
    return messages.Excerpted(key, cut.content_type)


def samples(context: Context, request: messages.WriteSamples) -> messages.Done:
    context.service.samples(Path(os.fsdecode(request.folder)))
    return messages.Done()
