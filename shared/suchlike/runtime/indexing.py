"""The verbs that keep the collections in step with the feature files."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from suchlike import messages
from suchlike.errors import NotFound
from suchlike.feature_files import FeatureFile
from suchlike.index import collection_name
from suchlike.runtime.context import Context
from suchlike.vectors import Array, Points, joined

BYTES_PER_BATCH = 64 << 20


def store(context: Context, request: messages.Store) -> messages.Done:
    """Safe to repeat: an object's earlier points go first."""
    holders: dict[tuple[str, str], list[FeatureFile]] = defaultdict(list)
    for number, versions in request.objects.items():
        file = FeatureFile(context.blobs, number)
        if lacking := versions.items() - file.versions.items():
            raise NotFound(f"The feature file of object {number} lacks {sorted(lacking)}.")
        for feature in versions.items():
            holders[feature].append(file)
    for (name, version), files in holders.items():
        collection, space = collection_name(name, version), context.feature(name, version).space
        context.store.remove(collection, [file.number for file in files])
        for batch in _batches(context, files, name):
            points, values = zip(*batch, strict=True)
            context.store.add(collection, space, joined(points), np.concatenate(values))
    context.store.flush()
    return messages.Done()


def _batches(
    context: Context, files: list[FeatureFile], name: str
) -> Iterator[list[tuple[Points, Array]]]:
    """As large as memory allows, since the store has a quicker way with many rows."""
    batch, size = [], 0
    for file in files:
        context.alive()
        if (stored := file.feature(name)) and len((rows := stored.rows()).times):
            segments, positions = stored.segments_at(rows.times), np.arange(len(rows.times))
            batch.append((Points(segments, rows.times, positions), rows.values))
            if (size := size + rows.values.nbytes) > BYTES_PER_BATCH:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def forget(context: Context, request: messages.Forget) -> messages.Done:
    kept = {collection_name(*feature) for feature in request.keep or ()}
    for collection in context.store.collections():
        if request.keep is not None and collection not in kept:
            context.store.drop(collection)
        elif request.objects:
            context.store.remove(collection, request.objects)
    context.store.flush()
    return messages.Done()
