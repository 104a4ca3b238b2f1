"""What can be done with a library, whether it is open in this process or behind a gateway."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path
from typing import Unpack

from suchlike import api
from suchlike.api.classes import ClassInfo, NewClass
from suchlike.api.duplicates import Duplicates
from suchlike.api.maintenance import Findings
from suchlike.api.stream import Search
from suchlike.asking import Asking, SearchOptions, build
from suchlike.streaming import QUERY_ID, AsyncStream, Channel
from suchlike.user_files import PathLike, absolute, read_at_most


class Library(ABC):
    async def search(
        self, query: Asking = None, **options: Unpack[SearchOptions]
    ) -> api.SearchReply:
        """Searches by a whole query, or by files of any medium and the other terms together."""
        return await self.run(await build(self.id_of, query, options))

    @asynccontextmanager
    async def stream(
        self, query: Asking = None, **options: Unpack[SearchOptions]
    ) -> AsyncIterator[AsyncStream]:
        """Like `search`, with results as they arrive. Leaving the block cancels the query."""
        whole = await build(self.id_of, query, options)
        async with self.converse() as channel:
            await channel.send(Search(QUERY_ID, whole))
            yield AsyncStream(channel)

    async def object(self, id_or_path: PathLike) -> api.ObjectDetails:
        return await self.object_by_id(await self.id_of(id_or_path))

    async def tag(
        self,
        id_or_path: PathLike,
        *add: str,
        remove: Sequence[str] = (),
        metadata: Mapping[str, str | int | float | bool | None] = {},
    ) -> api.ObjectDetails:
        """Adds and removes tags, and sets metadata of your own. None takes a value back."""
        unwanted = [remove] if isinstance(remove, str) else list(remove)
        change = api.Annotation(list(add), unwanted, dict(metadata))
        return await self.annotate(await self.id_of(id_or_path), change)

    async def import_metadata(self, file: PathLike, encoding: str = "") -> api.Imported:
        """Sets tags and metadata from a CSV file with a row for each file."""
        content = read_at_most(Path(file), api.MAX_TABLE_BYTES, "Split it.")
        return await self.import_table(content, absolute(file).parent, encoding)

    async def id_of(self, id_or_path: PathLike) -> str:
        if isinstance(id_or_path, str) and api.ID.fullmatch(id_or_path):
            return id_or_path
        return await self.id_at(absolute(id_or_path))

    @abstractmethod
    async def run(self, query: api.Query) -> api.SearchReply: ...

    @abstractmethod
    def converse(self) -> AbstractAsyncContextManager[Channel]: ...

    @abstractmethod
    async def import_table(
        self, content: bytes, folder: Path | None, encoding: str
    ) -> api.Imported: ...

    @abstractmethod
    async def object_by_id(self, id: str) -> api.ObjectDetails: ...

    @abstractmethod
    async def id_at(self, path: Path) -> str: ...

    @abstractmethod
    async def objects(
        self,
        *,
        limit: int = 100,
        after: str | None = None,
        media_types: Sequence[str] = (),
        where: Sequence[str] = (),
        order: api.Order = "oldest",
    ) -> api.ObjectPage:
        """One page. Pass its `next` as `after` for the following one."""

    @abstractmethod
    async def thumbnail(self, id: str, segment: int | None = None) -> bytes:
        """A JPEG of the object, or of the segment at that position."""

    @abstractmethod
    async def index(
        self, *paths: PathLike, profile: api.Profile = "standard", categories: Sequence[str] = ()
    ) -> None:
        """Scans files and folders, or all sources. They are searchable once none is `pending`."""

    @abstractmethod
    async def train(self, category: str) -> None:
        """Fits a category's codebooks to this library, and extracts that category again."""

    @abstractmethod
    async def delete(self, id: str) -> None:
        """Forgets an object. Its files stay on the disk, and out of later scans."""

    @abstractmethod
    async def forget(self, *paths: PathLike) -> None:
        """Drops files and folders from the library and from later scans, never from the disk."""

    @abstractmethod
    async def annotate(self, id: str, change: api.Annotation) -> api.ObjectDetails: ...

    @abstractmethod
    async def tags(self) -> list[api.TagCount]: ...

    @abstractmethod
    async def classes(self) -> list[ClassInfo]: ...

    @abstractmethod
    async def add_class(self, name: str, new: NewClass) -> ClassInfo:
        """Trains a class on meshes, in place of any of that name, and tags its members."""

    @abstractmethod
    async def remove_class(self, name: str) -> None: ...

    @abstractmethod
    async def duplicates(
        self, media_types: Sequence[str] = (), wait: float | None = None
    ) -> Duplicates: ...

    @abstractmethod
    async def check(self, repair: bool = False) -> Findings: ...

    @abstractmethod
    async def rebuild(self) -> None:
        """Refills the collections from the feature files."""

    @abstractmethod
    async def status(self) -> api.Status: ...

    @abstractmethod
    async def categories(self) -> list[api.CategoryInfo]: ...
