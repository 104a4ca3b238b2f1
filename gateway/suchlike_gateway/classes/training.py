"""Has the service describe a class's meshes, and keeps the result in the blob store."""

import asyncio
from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from suchlike import messages
from suchlike.array_files import ArrayFile, write_arrays
from suchlike.classes import THUMBNAIL
from suchlike.errors import Unavailable
from suchlike.messages.classes import Learn
from suchlike_gateway.classes.records import Training
from suchlike_gateway.parts import Parts
from suchlike_gateway.registry import Offer
from suchlike_gateway.search.calls import side_by_side
from suchlike_gateway.search.planning import answering

TERM = "class"
SAMPLES_A_REQUEST = 10


def service_of(offer: Offer) -> str | None:
    return next((name for name, one in offer.manifests.items() if TERM in one.terms), None)


def lacking(training: Training, offer: Offer, service: str) -> messages.Versions:
    """Of the categories asked for; or else what the library holds, and the cheap defaults."""
    manifest = offer.manifests[service]
    wanted = {
        name: info.version
        for category, features in answering(manifest, TERM).items()
        for name, info in manifest.features.items()
        if name in features
        and (
            category in training.categories
            if training.categories
            else offer.holds(service, name)
            or (TERM in manifest.categories[category].mix and not info.neural)
        )
    }
    return dict(wanted.items() - training.features.items())


async def extended(parts: Parts, training: Training, offer: Offer, service: str) -> Training:
    """With the features that it lacks, as far as their networks can be had."""
    if not (features := lacking(training, offer, service)):
        return training
    unavailable = (await parts.transport.call(service, messages.Prepare(features))).unavailable
    if not (features := {name: v for name, v in features.items() if name not in unavailable}):
        if not training.features:
            raise Unavailable(" ".join(sorted(set(unavailable.values()))))
        return training
    samples = [
        messages.MediaRef(blob=key, name=f"mesh {number}")
        for number, key in enumerate(training.meshes, start=1)
    ]
    replies = await side_by_side(
        parts.transport.call(service, Learn(samples[start : start + SAMPLES_A_REQUEST], features))
        for start in range(0, len(samples), SAMPLES_A_REQUEST)
    )
    pieces = defaultdict(list)
    for reply in replies:
        for name, array in reply.arrays.items():
            pieces[name].append(array)

    def save() -> None:
        arrays = {name: np.concatenate(rows) for name, rows in pieces.items()}
        arrays[THUMBNAIL] = pieces[THUMBNAIL][0]
        if training.features:
            earlier = ArrayFile(parts.blobs, training.model)
            arrays = {name: earlier.read(name) for name in earlier.names} | arrays
        write_arrays(parts.blobs, training.model, arrays)

    await asyncio.to_thread(save)
    return replace(training, features=training.features | features)


async def discard(parts: Parts, training: Training | None) -> None:
    if training:
        keys = [training.model, *training.meshes]
        await asyncio.to_thread(lambda: list(map(parts.blobs.delete, keys)))
