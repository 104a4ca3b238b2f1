"""Turns new files into objects: finds each one's medium and hashes its content."""

import asyncio
import mimetypes
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import IO

import blake3
import puremagic

from suchlike.errors import SuchlikeError
from suchlike.messages import Identify, MediaRef
from suchlike_gateway.catalogue import Catalogue, jobs, paths
from suchlike_gateway.catalogue.surveys import Survey, record_surveys, unsurveyed
from suchlike_gateway.identify import Identifier
from suchlike_gateway.ingest.stamps import last_written, sight, split_companions

FILES_PER_BATCH = 200
SECONDS_PER_BATCH = 0.3
CHUNK_BYTES = 4 << 20
HEAD_BYTES = 4096
MEDIA = ("image/", "audio/", "video/", "model/")


async def content_id(parts: Iterable[IO[bytes]]) -> str:
    """In chunks, so that Ctrl-C need not wait for a large file."""
    digest = blake3.blake3()

    def absorb(part: IO[bytes]) -> bool:
        digest.update(chunk := part.read(CHUNK_BYTES))
        return len(chunk) == CHUNK_BYTES

    for part in parts:
        while await asyncio.to_thread(absorb, part):
            pass
    return digest.hexdigest(16)


class Surveyor:
    def __init__(self, catalogue: Catalogue, identifier: Identifier) -> None:
        self._catalogue, self._identifier = catalogue, identifier

    async def run(self, lessee: str, recorded: Callable[[], None]) -> str | None:
        """One pass over the new files, unless another gateway is at it.

        Returns why some had to be left, if any were.
        """
        catalogue = self._catalogue
        if catalogue.embedded:
            return await self._pass(recorded)
        has_work = await catalogue.read(jobs.has_new_files)
        if not has_work or not await catalogue.write(jobs.claim_survey, lessee):
            return None
        renewing = asyncio.create_task(self._renew_lease(lessee))
        try:
            return await self._pass(recorded)
        finally:
            renewing.cancel()
            await catalogue.write(jobs.release_survey)

    async def _renew_lease(self, lessee: str) -> None:
        while True:
            await asyncio.sleep(jobs.RENEWAL_SECONDS)
            await self._catalogue.write(jobs.claim_survey, lessee)

    async def _pass(self, recorded: Callable[[], None]) -> str | None:
        after, obstacle = b"", None
        while batch := await self._catalogue.read(unsurveyed, after, FILES_PER_BATCH):
            surveys, started = [], time.monotonic()
            for file, root in batch:
                after = file.path
                try:
                    surveys.append(await self._survey(file, root))
                except SuchlikeError as error:
                    obstacle = str(error)
                except OSError as error:
                    unseen = paths.Sighting(file.path, 0, "", b"")
                    failure = f"Cannot read the file: {error.strerror}."
                    surveys.append(Survey(file, unseen, failure=failure))
                if time.monotonic() - started > SECONDS_PER_BATCH:
                    break
            await self._catalogue.write(record_surveys, surveys)
            recorded()
        return obstacle

    async def _survey(self, file: paths.File, root: bytes) -> Survey:
        watched = set(split_companions(file.companions))
        sighting = sight(file.path, watched)
        if last_written(sighting.stamp) != last_written(file.stamp):
            return Survey(file, sighting, restless=True)
        if not self._identifier.claimants(file.name) and is_plainly_no_medium(file.path):
            return Survey(file, sighting)
        request = Identify(MediaRef(file.path, root, name=file.name))
        media_type, companions = await self._identifier.identify(request)
        if media_type is None:
            return Survey(file, sighting)
        # Stamped before it is hashed, so that a change from here on is noticed.
        sighting = sight(file.path, watched | set(companions))
        id = await content_id(_opened([file.path, *filter(os.path.isfile, companions)]))
        return Survey(file, sighting, id, media_type)


def _opened(parts: Iterable[bytes]) -> Iterable[IO[bytes]]:
    for path in parts:
        with open(path, "rb") as part:
            yield part


@cache
def _types() -> dict[str, str]:
    """Python's own. A system's table may take `.ts` for text, or change while we run."""
    return mimetypes.MimeTypes().types_map[True]


def is_plainly_no_medium(path: bytes) -> bool:
    """A document by both name and content. Asking four decoders about each would be slow."""
    by_name = _types().get(os.fsdecode(os.path.splitext(path)[1]).lower(), "")
    if not by_name or by_name.startswith(MEDIA) or by_name == "application/octet-stream":
        return False
    with open(path, "rb") as content, suppress(puremagic.PureError, ValueError):
        guesses = puremagic.magic_string(content.read(HEAD_BYTES))
        return not any(guess.mime_type.startswith(MEDIA) for guess in guesses)
    return True
