"""A whole query from the arguments of `search`."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import msgspec

from suchlike import api
from suchlike.errors import BadRequest
from suchlike.user_files import PathLike, read_at_most, shown

Files = PathLike | Sequence[PathLike]
Asking = api.Query | Mapping[str, Any] | Files | None
IdOf = Callable[[PathLike], Awaitable[str]]


class SearchOptions(TypedDict, total=False):
    text: str | Sequence[str] | None
    sketch: Files | None
    hum: Files | None
    class_name: str | Sequence[str] | None
    like: Files
    """Ids or indexed paths, as is `unlike`."""
    unlike: Files
    categories: Mapping[str, float] | Sequence[str]
    media_types: Sequence[str]
    where: Sequence[str | api.Condition]
    """Such as `duration>60`."""
    limit: int | None


async def build(id_of: IdOf, query: Asking, options: SearchOptions) -> api.Query:
    """The options' terms join each component of a whole query."""
    if unknown := options.keys() - SearchOptions.__annotations__.keys():
        raise TypeError(f"search takes no argument named {min(unknown)}")
    if isinstance(query, Mapping):
        query = _checked(query)
    base, files = (query, None) if isinstance(query, api.Query) else (api.Query([]), query)
    terms = await _terms(id_of, files, options)
    if not base.components and not terms:
        raise BadRequest("Give a file, some words or an example to search with.")
    asked = options.get("categories", ())
    weights = asked if isinstance(asked, Mapping) else dict.fromkeys(_listed(asked), 1.0)

    def weighted(some: Sequence[api.Term]) -> list[api.Term]:
        return [msgspec.structs.replace(t, categories=t.categories or dict(weights)) for t in some]

    where, limit = _listed(options.get("where", ())), options.get("limit")
    whole = api.Query(
        [
            api.Component(
                weighted([*part.terms, *terms]),
                [api.Step(weighted(step.terms), step.within) for step in part.then],
            )
            for part in base.components or [api.Component([])]
        ],
        _listed(options.get("media_types", ())) or base.media_types,
        base.where + [api.Condition.parse(c) if isinstance(c, str) else c for c in where],
        base.limit if limit is None else limit,
        base.min_score,
    )
    return _checked(msgspec.to_builtins(whole, builtin_types=[bytes]))


async def _terms(id_of: IdOf, files: Files | None, options: SearchOptions) -> list[api.Term]:
    kinds = {"file": files, "sketch": options.get("sketch"), "hum": options.get("hum")}
    paths = [(kind, path) for kind, given in kinds.items() for path in _listed(given)]
    if len(paths) > api.MAX_TERMS:
        raise BadRequest(f"A query takes at most {api.MAX_TERMS} terms, not {len(paths)} files.")
    terms = [file_term(kind, path) for kind, path in paths]
    terms += [api.Term("text", text=shown(text)) for text in _listed(options.get("text"))]
    terms += [api.Term("class", name=shown(name)) for name in _listed(options.get("class_name"))]
    for weight, examples in ((1, options.get("like", ())), (-1, options.get("unlike", ()))):
        terms += [api.Term("like", id=await id_of(one), weight=weight) for one in _listed(examples)]
    return terms


def file_term(kind: str, file: PathLike) -> api.Term:
    content = read_at_most(path := Path(file), api.MAX_QUERY_BYTES, "Cut out an excerpt.")
    return api.Term(kind, content, shown(path.name))


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given or ())


def _checked(query: Mapping[str, Any]) -> api.Query:
    try:
        return msgspec.convert(query, api.Query)
    except msgspec.ValidationError as error:
        raise BadRequest(f"The query is wrong: {error}") from None
