"""The verbs of generative classes."""

from collections import defaultdict
from contextlib import nullcontext, suppress

import numpy as np

from suchlike.classes import THUMBNAIL, Arrays, Classifier
from suchlike.errors import BadRequest, NotFound, Unreadable
from suchlike.feature_files import FeatureFile
from suchlike.index import collection_name
from suchlike.messages import MediaRef
from suchlike.messages.classes import Judge, Judged, Learn, Learnt, PictureClass, Pictured
from suchlike.runtime.context import Context, Handlers
from suchlike.service import Preview
from suchlike.vectors import Array


def learn(context: Context, request: Learn) -> Learnt:
    features = context.features(request.features)
    parts: dict[str, list[Array]] = defaultdict(list)
    for media in request.samples:
        wanted = {feature.reads for feature in features} | (set() if parts else {Preview})
        try:
            with context.opened(media) as source:
                products = list(context.service.decode(source, frozenset(wanted)))
        except Unreadable as error:
            raise Unreadable(f"Cannot read {media.name}: {error}") from None
        for decoded in products:
            if isinstance(decoded, Preview):
                parts[THUMBNAIL] = [np.frombuffer(decoded.jpeg, np.uint8)]
            for feature in features:
                context.alive()
                if isinstance(decoded, feature.reads) and (vectors := feature.extract(decoded)):
                    collection = collection_name(feature.name, request.features[feature.name])
                    parts[collection].append(feature.space.conform(vectors.values))
    return Learnt({name: np.concatenate(arrays) for name, arrays in parts.items()})


def judge(context: Context, request: Judge) -> Judged:
    found: dict[int, dict[str, Array]] = {}
    for number in request.objects:
        context.alive()
        with suppress(NotFound):  # It was forgotten just now.
            file = FeatureFile(context.blobs, number)
            found[number] = {
                collection_name(name, version): stored.rows().values[0]
                for name, version in request.features.items()
                if file.versions.get(name) == version and (stored := file.feature(name))
            }
    alike = defaultdict(list)
    for number, theirs in found.items():
        alike[tuple(theirs)].append(number)
    members: dict[str, dict[int, float]] = {name: {} for name in request.classes}
    for name, model in request.classes.items():
        trained = _read(context, name, model)
        for collections, numbers in alike.items():
            context.alive()
            if rows := {one: np.array([found[n][one] for n in numbers]) for one in collections}:
                scores = _classifier(context).judge(trained, rows).tolist()
                members[name] |= {n: s for n, s in zip(numbers, scores, strict=True) if s}
    return Judged(members)


def picture(context: Context, request: PictureClass) -> Pictured:
    return Pictured(_read(context, request.name, request.model)[THUMBNAIL].tobytes())


def _read(context: Context, name: str, model: MediaRef | None) -> Arrays:
    with context.opened(model) if model else nullcontext() as source:
        return _classifier(context).read(name, source.path if source else None)


def _classifier(context: Context) -> Classifier:
    if not context.service.classifier:
        raise BadRequest(f"The {context.service.name} service has no classes.")
    return context.service.classifier


HANDLERS: Handlers = {Learn: learn, Judge: judge, PictureClass: picture}
