"""The blob store: a folder, or a bucket that `SUCHLIKE_BLOB_URL` names. Writes are atomic."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO

from obstore.exceptions import BaseError
from obstore.store import LocalStore, from_url
from safetensors import SafetensorError

from suchlike.errors import NotFound, SuchlikeError, Unavailable
from suchlike.settings import Settings

OWNER = "library-id"
SCRATCH = "scratch/"
SCRATCH_LIFE = timedelta(hours=1)


def object_key(kind: str, number: int) -> str:
    return f"{kind}/{number // 1000}/{number}.safetensors"


def scratch_key() -> str:
    """For a blob that lives as long as one request."""
    return SCRATCH + uuid.uuid4().hex


@contextmanager
def _translated(key: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise NotFound(f"The blob store has no {key}.") from None
    except (BaseError, OSError, SafetensorError) as error:
        raise Unavailable(f"The blob store failed: {str(error).splitlines()[0]}") from error


class Blobs:
    def __init__(self, settings: Settings) -> None:
        url, folder = settings.blob_url, settings.library / "blobs"
        with _translated(""):
            self._store = from_url(url) if url else LocalStore(folder, mkdir=True)

    def put(self, key: str, content: bytes | IO[bytes]) -> None:
        with _translated(key):
            self._store.put(key, content)

    def get(self, key: str, start: int, end: int) -> bytes:
        """Bytes `start` to `end`, or as many of them as there are."""
        with _translated(key):
            return bytes(self._store.get_range(key, start=start, end=end)) if end > start else b""

    def take(self, key: str) -> bytes:
        """Reads a scratch blob and deletes it."""
        with _translated(key):
            content = bytes(self._store.get(key).bytes())
        self.delete(key)
        return content

    def claim(self, library_id: str) -> None:
        """Blobs are named by object number, so two libraries would overwrite each other's."""
        try:
            owner = self.library_id()
        except NotFound:
            return self.put(OWNER, library_id.encode())
        if owner != library_id:
            raise SuchlikeError(
                "The blob store belongs to another catalogue. Use that one, or an empty store."
            )
        return None

    def library_id(self) -> str:
        return self.get(OWNER, 0, 64).decode()

    def size(self, key: str) -> int:
        with _translated(key):
            return self._store.head(key)["size"]

    def move(self, key: str, new_key: str) -> None:
        with _translated(key):
            self._store.rename(key, new_key)

    def delete(self, key: str) -> None:
        with suppress(NotFound), _translated(key):
            self._store.delete(key)

    def sweep_scratch(self) -> None:
        """Deletes what killed processes left behind."""
        with _translated(SCRATCH):
            entries = self._store.list(SCRATCH).collect()
        for entry in entries:
            if datetime.now(UTC) - entry["last_modified"] > SCRATCH_LIFE:
                self.delete(entry["path"])

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        """A path to write, which then becomes the blob."""
        with _translated(key), tempfile.TemporaryDirectory(prefix="suchlike-") as folder:
            yield (path := Path(folder, "blob"))
            self._store.put(key, path)

    @contextmanager
    def as_file(self, key: str, suffix: str) -> Iterator[Path]:
        """The blob at a path that ends in `suffix`, which some decoders take as a hint."""
        with tempfile.TemporaryDirectory(prefix="suchlike-") as folder:
            path = Path(folder, f"file{suffix}")
            with _translated(key):
                if isinstance(self._store, LocalStore) and self._store.prefix:
                    path.symlink_to(Path(self._store.prefix, key).resolve(strict=True))
                else:
                    with path.open("wb") as file:
                        file.writelines(self._store.get(key))
            yield path
