"""Checks the blobs that are not an object's own: uploads, codebooks, classes and leftovers."""

import asyncio
from contextlib import suppress
from pathlib import PurePosixPath

from suchlike.api.maintenance import Problem
from suchlike.blobs import Blobs
from suchlike.errors import NotFound
from suchlike.user_files import shown
from suchlike_gateway.catalogue import paths, upkeep
from suchlike_gateway.classes import records
from suchlike_gateway.ingest import uploads
from suchlike_gateway.ingest.survey import content_id
from suchlike_gateway.maintenance.audit import fault_of
from suchlike_gateway.parts import Parts


async def check_uploads(parts: Parts, repair: bool) -> list[Problem]:
    """An upload is an original, so a repair never deletes one."""
    stored = await _keys(parts.blobs, uploads.UPLOADS)
    held, problems = await parts.catalogue.read(upkeep.uploads), []
    for key in sorted(stored - held.keys()):
        if repair:
            await uploads.discard(parts, key)
        problems.append(Problem(key, "No object has this upload. It belongs in the trash.", repair))
    for key, path in held.items():
        id = key.removeprefix(uploads.UPLOADS)
        if await _holds(parts.blobs, key, id):
            continue
        if not await parts.catalogue.read(paths.holds_upload, key):
            continue
        fault = f"The upload is {'damaged' if key in stored else 'missing'}."
        in_trash = await _holds(parts.blobs, uploads.TRASH + id, id)
        if repair and in_trash:
            await asyncio.to_thread(parts.blobs.move, uploads.TRASH + id, key)
        advice = "The trash has a copy." if in_trash else "Upload the file again."
        problems.append(Problem(shown(path), f"{fault} {advice}", repair and in_trash))
    return problems


async def check_codebooks(parts: Parts, repair: bool) -> list[Problem]:
    from suchlike.runtime.context import training_key  # A search needs none of the runtime.

    manifests = (await parts.registry.offer()).manifests.values()
    trained = {
        name: training_key(name, feature.version)
        for manifest in manifests
        for name, feature in manifest.features.items()
        if "-" in feature.version
    }
    problems = []
    for name, key in trained.items():
        if fault := await asyncio.to_thread(fault_of, parts.blobs, key):
            if repair:
                await parts.registry.adopt_training({name: ""})
            text = f"The trained codebook is {fault}. The built-in one must stand in for it."
            problems.append(Problem(key, text, repair))
    return problems


async def check_classes(parts: Parts) -> list[Problem]:
    def fault_in(training: records.Training) -> str | None:
        whole = all(map(parts.blobs.exists, training.meshes))
        return fault_of(parts.blobs, training.model) or (None if whole else "missing")

    return [
        Problem(f"the class {name}", f"Its stored files are {fault}. Add the class again.", False)
        for name, entry in (await parts.catalogue.read(records.entries, {})).items()
        if entry.training and (fault := await asyncio.to_thread(fault_in, entry.training))
    ]


async def check_leftovers(parts: Parts, repair: bool) -> list[Problem]:
    """Listed first, since an object has its record before it has a blob."""
    keys = await _keys(parts.blobs, "features/") | await _keys(parts.blobs, "previews/")
    known, problems = set(await parts.catalogue.read(upkeep.numbers)), []
    for key in sorted(keys):
        path = PurePosixPath(key)
        is_ours = path.suffix == ".safetensors" and path.stem.isdecimal()
        if (
            is_ours
            and int(path.stem) not in known
            and await asyncio.to_thread(parts.blobs.exists, key)
        ):
            if repair:
                await asyncio.to_thread(parts.blobs.delete, key)
            problems.append(Problem(key, "It belongs to no object.", repair))
    return problems


async def _keys(blobs: Blobs, prefix: str) -> set[str]:
    return await asyncio.to_thread(lambda: {key for key, _ in blobs.keys(prefix)})


async def _holds(blobs: Blobs, key: str, id: str) -> bool:
    with suppress(NotFound):
        return await content_id([await asyncio.to_thread(blobs.reader, key)]) == id
    return False
