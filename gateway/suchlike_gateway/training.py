"""Fits a category's codebooks to the library."""

from suchlike import messages
from suchlike.errors import BadRequest
from suchlike_gateway.catalogue import paths, views
from suchlike_gateway.ingest.originals import original
from suchlike_gateway.parts import Parts

TRAINING_OBJECTS = 1000


async def train(parts: Parts, category: str) -> None:
    await parts.registry.refresh()
    trainable = {
        (service, name): features
        for service, manifest in (await parts.registry.offer()).manifests.items()
        for name, one in manifest.categories.items()
        if (features := [f for f in one.features if manifest.features[f].trainable])
    }
    if category not in (choice := sorted({name for _, name in trainable})):
        raise BadRequest(f"Only these categories can be trained: {', '.join(choice)}.")
    for (service, name), features in trainable.items():
        if name == category and (examples := await _examples(parts, service)):
            reply = await parts.transport.call(service, messages.Train(features, examples))
            await parts.registry.adopt_training(reply.features)
            return
    raise BadRequest(f"The library has no files to train {category} on.")


async def _examples(parts: Parts, media_type: str) -> dict[int, messages.MediaRef]:
    numbers = await parts.catalogue.read(views.sample, media_type, TRAINING_OBJECTS)
    found = {n: original(await parts.catalogue.read(paths.files_of, n)) for n in numbers}
    return {number: located[1] for number, located in found.items() if located}
