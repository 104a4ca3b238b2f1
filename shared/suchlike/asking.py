"""A whole query from the arguments of `search`."""

import os
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

import msgspec

from suchlike import api
from suchlike.errors import BadRequest
from suchlike.user_files import PathLike, read_at_most, shown

Asking = api.Query | Mapping[str, Any] | PathLike | None
IdOf = Callable[[PathLike], Awaitable[str]]


class SearchOptions(TypedDict, total=False):
    text: str | None
    sketch: PathLike | None
    hum: PathLike | None
    class_name: str | None
    like: PathLike | Sequence[PathLike]
    """Ids or indexed paths, as is `unlike`."""
    unlike: PathLike | Sequence[PathLike]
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
    base, file = (query, None) if isinstance(query, api.Query) else (api.Query([]), query)
    terms = await _terms(id_of, file, options)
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


async def _terms(id_of: IdOf, file: PathLike | None, options: SearchOptions) -> list[api.Term]:
    files = {"file": file, "sketch": options.get("sketch"), "hum": options.get("hum")}
    terms = [file_term(kind, path) for kind, path in files.items() if path is not None]
    if (text := options.get("text")) is not None:
        terms.append(api.Term("text", text=shown(text)))
    if (name := options.get("class_name")) is not None:
        terms.append(api.Term("class", name=shown(name)))
    for weight, examples in ((1, options.get("like", ())), (-1, options.get("unlike", ()))):
        terms += [api.Term("like", id=await id_of(one), weight=weight) for one in _listed(examples)]
    return terms


def file_term(kind: str, file: PathLike) -> api.Term:
    content = read_at_most(path := Path(file), api.MAX_QUERY_BYTES, "Cut out an excerpt.")
    return api.Term(kind, content, shown(path.name))


def _listed(one_or_more: Any) -> list[Any]:
    return [one_or_more] if isinstance(one_or_more, str | os.PathLike) else list(one_or_more)


def _checked(query: Mapping[str, Any]) -> api.Query:
    try:
        return msgspec.convert(query, api.Query)
    except msgspec.ValidationError as error:
        raise BadRequest(f"The query is wrong: {error}") from None
