"""The blob store: a folder, or a bucket that `SUCHLIKE_BLOB_URL` names.

A write is atomic, and lasts through a power cut once it has returned.
"""

import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, Literal, cast

import obstore
from obstore.exceptions import BaseError
from obstore.store import AzureStore, GCSStore, LocalStore, S3Store, from_url
from safetensors import SafetensorError

from suchlike.errors import BadRequest, NotFound, SuchlikeError, Unavailable
from suchlike.read_ahead import announce
from suchlike.settings import Settings

OWNER = "library-id"
SCRATCH = "scratch/"
SCRATCH_LIFE = timedelta(hours=1)
WORTH_READING_WHOLE = 128 << 10
"""In a larger file, the system's read-ahead would fetch many times the range that is asked for."""
PAGE_BYTES = 4096
"""Python's own buffer would read 128 KiB for the shortest range."""
SPARE_BYTES, SPARE_SHARE = 256 << 20, 0.05
"""The smaller is left free, since the catalogue needs room even to search and to forget."""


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
        self._folder = self._store.prefix if isinstance(self._store, LocalStore) else None
        self.cheap_bytes = 1 << (15 if self._folder else 19)
        """A read of this much takes hardly longer than one of a byte."""

    def put(self, key: str, content: bytes | IO[bytes], content_type: str | None = None) -> None:
        if not self._folder:
            with _translated(key):
                attributes = {"Content-Type": content_type} if content_type else None
                self._store.put(key, content, attributes=attributes)
            return
        with self.writing(key) as path, path.open("wb") as file:
            if isinstance(content, bytes):
                file.write(content)
            else:
                shutil.copyfileobj(content, file)

    def get(self, key: str, start: int, end: int) -> bytes:
        """Bytes `start` to `end`, or as many of them as there are."""
        if self._folder and ".." not in key:
            # A search makes hundreds of these, and obstore hands each to another thread.
            with _translated(key), open(f"{self._folder}/{key}", "rb", PAGE_BYTES) as file:
                size = file.seek(0, os.SEEK_END)
                if sys.platform == "linux" and size > WORTH_READING_WHOLE:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_RANDOM)
                end = min(end, size)  # A damaged header may ask for anything.
                return file.read(end - file.seek(start)) if 0 <= start < end else b""
        try:
            with _translated(key):
                return (
                    bytes(self._store.get_range(key, start=start, end=end)) if end > start else b""
                )
        except Unavailable:
            if start < self.size(key):  # Stores refuse a range that begins past the end.
                raise
            return b""

    def expect(self, key: str, ranges: Iterable[tuple[int, int]]) -> None:
        """Starts to fetch, from a folder, each start and length that `get` is about to ask for."""
        if self._folder:
            announce(f"{self._folder}/{key}", ranges)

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

    def keys(self, prefix: str = "") -> Iterator[tuple[str, int]]:
        """Each with its size."""
        with _translated(prefix):
            for page in self._store.list(prefix, chunk_size=1000):
                yield from ((entry["path"], entry["size"]) for entry in page)

    def reader(self, key: str) -> IO[bytes]:
        with _translated(key):
            return cast(IO[bytes], obstore.open_reader(self._store, key))

    def signed_url(self, method: Literal["GET", "PUT"], key: str) -> str:
        """An address that lets anyone do just that for an hour."""
        if not isinstance(self._store, S3Store | GCSStore | AzureStore):
            raise BadRequest("Only a bucket has signed addresses, and this blob store is none.")
        with _translated(key):
            return obstore.sign(self._store, method, key, SCRATCH_LIFE)

    def exists(self, key: str) -> bool:
        with suppress(NotFound):
            return self.size(key) >= 0
        return False

    def size(self, key: str) -> int:
        with _translated(key):
            return self._store.head(key)["size"]

    def move(self, key: str, new_key: str) -> None:
        with _translated(key):
            if self._folder:
                _move_durably(self._folder / key, self._folder / new_key)
            else:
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
        if not self._folder:
            with _translated(key), tempfile.TemporaryDirectory(prefix="suchlike-") as folder:
                yield (path := Path(folder, "blob"))
                self._store.put(key, path)
            return
        path = self._folder / scratch_key()
        with _translated(key):
            try:
                path.parent.mkdir(exist_ok=True)
                yield path
                if key.startswith(SCRATCH):
                    path.replace(self._folder / key)
                else:
                    self.require_room()
                    _move_durably(path, self._folder / key)
            finally:
                path.unlink(missing_ok=True)

    def require_room(self, size: int = 0) -> None:
        if self._folder:
            disk = shutil.disk_usage(self._folder)
            if disk.free - size < min(SPARE_BYTES, SPARE_SHARE * disk.total):
                raise Unavailable(f"The library's disk is full: {disk.free >> 20} MiB are left.")

    @contextmanager
    def as_file(self, key: str, suffix: str) -> Iterator[Path]:
        """The blob at a path that ends in `suffix`, which some decoders take as a hint."""
        with tempfile.TemporaryDirectory(prefix="suchlike-") as folder:
            path = Path(folder, f"file{suffix}")
            with _translated(key):
                if self._folder:
                    path.symlink_to((self._folder / key).resolve(strict=True))
                else:
                    with path.open("wb") as file:
                        file.writelines(self._store.get(key))
            yield path


def _move_durably(path: Path, new_path: Path) -> None:
    """The store's own package never syncs."""
    sync(path)
    created = [folder for folder in new_path.parents[:2] if not folder.exists()]
    new_path.parent.mkdir(parents=True, exist_ok=True)
    path.replace(new_path)
    for entry in (new_path, *created):
        sync(entry.parent)


def sync(path: Path) -> None:
    """Writes a file's content, or a folder's entries, through to the disk."""
    if (is_folder := path.is_dir()) and sys.platform == "win32":  # It cannot open a folder.
        return
    descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
