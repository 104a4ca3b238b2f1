"""What can be done with a library, whether it is open in this process or behind a gateway."""

import base64
import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from suchlike import api
from suchlike.api.classes import ClassInfo, NewClass
from suchlike.api.duplicates import Duplicates
from suchlike.api.maintenance import Findings
from suchlike.errors import BadRequest, TooLarge

PathLike = str | os.PathLike[str]


class Library(ABC):
    async def search(
        self,
        query: api.Query | Mapping[str, Any] | PathLike | None = None,
        *,
        text: str | None = None,
        sketch: PathLike | None = None,
        hum: PathLike | None = None,
        class_name: str | None = None,
        like: PathLike | Sequence[PathLike] = (),
        unlike: PathLike | Sequence[PathLike] = (),
        categories: Mapping[str, float] | Sequence[str] = (),
        media_types: Sequence[str] = (),
        where: Sequence[str | api.Condition] = (),
        limit: int | None = None,
    ) -> api.SearchReply:
        """Searches by a whole query, or by a file of any medium and the other terms together.

        `like` and `unlike` take ids or indexed paths, and `where` texts such as `duration>60`.
        """
        if isinstance(query, Mapping):
            query = _checked(query)
        base, file = (query, None) if isinstance(query, api.Query) else (api.Query([]), query)
        files = {"file": file, "sketch": sketch, "hum": hum}
        terms = [file_term(kind, path) for kind, path in files.items() if path is not None]
        if text is not None:
            terms.append(api.Term("text", text=shown(text)))
        if class_name is not None:
            terms.append(api.Term("class", name=shown(class_name)))
        for weight, examples in ((1, like), (-1, unlike)):
            for example in [examples] if isinstance(examples, str | os.PathLike) else examples:
                terms.append(api.Term("like", id=await self.id_of(example), weight=weight))
        if not base.components and not terms:
            raise BadRequest("Give a file, some words or an example to search with.")
        weights = categories if isinstance(categories, Mapping) else dict.fromkeys(categories, 1.0)

        def weighted(term: api.Term) -> api.Term:
            return msgspec.structs.replace(term, categories=term.categories or dict(weights))

        whole = api.Query(
            [
                api.Component(
                    list(map(weighted, [*part.terms, *terms])),
                    [api.Step(list(map(weighted, step.terms)), step.within) for step in part.then],
                )
                for part in base.components or [api.Component([])]
            ],
            list(media_types) or base.media_types,
            base.where + [api.Condition.parse(c) if isinstance(c, str) else c for c in where],
            base.limit if limit is None else limit,
            base.min_score,
        )
        return await self.run(_checked(msgspec.to_builtins(whole, builtin_types=[bytes])))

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

    async def id_of(self, id_or_path: PathLike) -> str:
        if isinstance(id_or_path, str) and api.ID.fullmatch(id_or_path):
            return id_or_path
        return await self.id_at(absolute(id_or_path))

    @abstractmethod
    async def run(self, query: api.Query) -> api.SearchReply: ...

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
        """Scans files and folders. Their content is searchable once `status` has none pending."""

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


def _checked(query: Mapping[str, Any]) -> api.Query:
    try:
        return msgspec.convert(query, api.Query)
    except msgspec.ValidationError as error:
        raise BadRequest(f"The query is wrong: {error}") from None


def absolute(path: PathLike) -> Path:
    if not os.fspath(path):  # Such as an unset variable, which must not mean the current folder.
        raise BadRequest("A path is empty.")
    return Path(os.path.abspath(path))


def file_term(kind: str, file: PathLike) -> api.Term:
    path = Path(file)
    try:
        if path.stat().st_size > api.MAX_QUERY_BYTES:
            raise TooLarge(f"{path} is over {api.MAX_QUERY_BYTES >> 20} MiB. Cut out an excerpt.")
        return api.Term(kind, self_contained(path) or path.read_bytes(), shown(path.name))
    except OSError as error:
        raise BadRequest(f"Cannot read {error.filename}: {error.strerror}.") from None


def self_contained(path: Path) -> bytes | None:
    """A glTF with the buffers from its folder put inside, since it travels alone. Else None."""
    if path.suffix.lower() != ".gltf":
        return None
    folder = path.parent.resolve()
    try:
        scene = json.loads(path.read_bytes())
        for buffer in scene["buffers"]:
            if ":" in buffer["uri"]:
                continue
            if (part := (folder / unquote(buffer["uri"])).resolve()).is_relative_to(folder):
                content = base64.b64encode(part.read_bytes()).decode()
                buffer["uri"] = f"data:application/octet-stream;base64,{content}"
    except (ValueError, LookupError, TypeError):
        return None  # The service says what is wrong with it.
    return json.dumps(scene).encode()


def shown(path: str | bytes | os.PathLike[str]) -> str:
    """A path as text, with any bytes that are not UTF-8 spelled out."""
    return os.fsencode(path).decode(errors="backslashreplace")
