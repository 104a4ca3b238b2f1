"""What a verb works with: the declaration, the stores, and media by reference."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePath
from typing import Any

from suchlike.array_files import ArrayFile
from suchlike.blobs import Blobs
from suchlike.errors import SHORTAGES, Outdated, SuchlikeError, TooLarge, Unavailable, Unreadable
from suchlike.feature import Feature, TrainableFeature
from suchlike.messages import MediaRef, Reply, Versions
from suchlike.service import Service, Source
from suchlike.settings import Settings
from suchlike.store import Store, open_store

log = logging.getLogger(__name__)


def training_key(feature: str, version: str) -> str:
    return f"trained/{feature}-v{version}.safetensors"


class Context:
    def __init__(
        self, service: Service, settings: Settings, alive: Callable[[], None] = lambda: None
    ) -> None:
        self.service, self.settings, self.alive = service, settings, alive
        self.blobs = Blobs(settings)
        self.declared = {
            feature.name: feature
            for category in service.categories
            for feature in category.features
        }
        self.fits: dict[str, tuple[int, Any]] = {}
        self._trained: dict[str, Feature[Any]] = {}

    @cached_property
    def store(self) -> Store:
        return open_store(self.settings, self.service.name)

    def features(self, versions: Versions) -> list[Feature[Any]]:
        return [self.feature(name, version) for name, version in versions.items()]

    def feature(self, name: str, version: str) -> Feature[Any]:
        """A version is the feature's own number, then a digest if the library trained it."""
        feature = self.declared.get(name)
        number, _, digest = version.partition("-")
        if feature is None or number != str(feature.version):
            raise Outdated(f"The {self.service.name} service has no {name} version {number}.")
        if not digest or not isinstance(feature, TrainableFeature):
            return feature
        key = training_key(name, version)
        if key not in self._trained:
            file = ArrayFile(self.blobs, key)
            self._trained[key] = feature.using({part: file.read(part) for part in file.names})
        return self._trained[key]

    @contextmanager
    def opened(self, media: MediaRef) -> Iterator[Source]:
        """The file, with whatever goes wrong while reading it blamed on it."""
        if media.blob:
            suffix = PurePath(media.name).suffix
            harmless = suffix if re.fullmatch(r"\.\w{1,12}", suffix, re.ASCII) else ""
            with self.blobs.as_file(media.blob, harmless) as path, _blaming(path):
                yield Source(path)
            return
        path = Path(os.fsdecode(media.path or b""))
        with _blaming(path):
            yield Source(path, Path(os.fsdecode(media.root)) if media.root else None)


Handlers = dict[type, Callable[[Context, Any], Reply]]


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except SuchlikeError:
        raise
    except MemoryError as error:
        raise TooLarge("Reading it takes more memory than there is.") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno in SHORTAGES:
            raise Unavailable(f"A file could not be read: {error.strerror}.") from error
        # Decoders raise all kinds of things at damaged files.
        log.debug("Could not read %s", path, exc_info=True)
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise Unreadable(reason.replace(str(path), path.name)) from error
