"""The verbs that keep the collections in step with the feature files."""

import numpy as np

from suchlike import messages
from suchlike.errors import NotFound
from suchlike.feature_files import FeatureFile
from suchlike.index import collection_name
from suchlike.runtime.context import Context
from suchlike.vectors import Points


def store(context: Context, request: messages.Store) -> messages.Done:
    """Safe to repeat: an object's earlier points go first."""
    for number, versions in request.objects.items():
        file = FeatureFile(context.blobs, number)
        for name, version in versions.items():
            context.alive()
            if file.versions.get(name) != version:
                raise NotFound(f"The feature file of object {number} lacks {name} {version}.")
            collection = collection_name(name, version)
            context.store.remove(collection, [number])
            if stored := file.feature(name):
                rows, space = stored.rows(), context.feature(name, version).space
                points = Points(
                    stored.segments_at(rows.times), rows.times, np.arange(len(rows.times))
                )
                context.store.add(collection, space, points, rows.values)
    context.store.flush()
    return messages.Done()


def forget(context: Context, request: messages.Forget) -> messages.Done:
    kept = {collection_name(*feature) for feature in request.keep or ()}
    for collection in context.store.collections():
        if request.keep is not None and collection not in kept:
            context.store.drop(collection)
        elif request.objects:
            context.store.remove(collection, request.objects)
    context.store.flush()
    return messages.Done()
