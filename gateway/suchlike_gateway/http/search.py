"""The search route, which takes a JSON query or a form."""

from typing import Any

import msgspec
from litestar import Request, post
from litestar.datastructures import UploadFile

from suchlike import api
from suchlike.errors import BadRequest, TooLarge
from suchlike_gateway.gateway import Gateway

MAX_BODY_BYTES = api.MAX_QUERY_BYTES * 4 // 3 + (1 << 20)
FILE_FIELDS = ("file", "sketch", "hum")
TEXT_FIELDS = ("text", "class", "like", "unlike", "category", "type", "where", "limit")


def document_body(document: dict[str, Any]) -> None:
    """Adds this route's two types of body to the OpenAPI document. Litestar describes only one."""
    (query,), schemas = msgspec.json.schema_components(
        [api.Query], ref_template="#/components/schemas/{name}"
    )
    fields = {name: {"type": "string", "format": "binary"} for name in FILE_FIELDS}
    fields |= {name: {"type": "string"} for name in TEXT_FIELDS}
    content = {
        "application/json": {"schema": query},
        "multipart/form-data": {"schema": {"type": "object", "properties": fields}},
    }
    document["components"]["schemas"] |= schemas
    document["paths"]["/v1/search"]["post"]["requestBody"] = {"required": True, "content": content}


@post("/v1/search", status_code=200, request_max_body_size=MAX_BODY_BYTES)
async def search(request: Request[Any, Any, Any], gateway: Gateway) -> api.SearchReply:
    """Terms in a component are ANDed, and components are ORed. A form is one component."""
    is_form = request.content_type[0] == "multipart/form-data"
    # curl -d labels JSON as a form.
    if not is_form and (body := await request.body()).lstrip()[:1] in (b"{", b"[", b""):
        return await gateway.run(msgspec.json.decode(body, type=api.Query))
    if not is_form and request.content_type[0] != "application/x-www-form-urlencoded":
        raise BadRequest("Send the query as a JSON object, or as a form.")
    return await _search_by_form(await request.form(), gateway)


async def _search_by_form(form: Any, gateway: Gateway) -> api.SearchReply:
    terms, texts = [], {name: list[str]() for name in TEXT_FIELDS}
    for name, value in form.multi_items():
        if name in FILE_FIELDS and isinstance(value, UploadFile):
            if len(data := await value.read()) > api.MAX_QUERY_BYTES:
                raise TooLarge(f"A query file may have {api.MAX_QUERY_BYTES >> 20} MiB.")
            terms.append(api.Term(name, data, value.filename))
        elif name in TEXT_FIELDS and isinstance(value, str):
            texts[name].append(value)
        else:
            raise BadRequest(
                f"Cannot use the field {name}. The form takes files as {', '.join(FILE_FIELDS)} "
                f"(curl -F file=@clip.wav), and texts as {', '.join(TEXT_FIELDS)}."
            )
    terms += [api.Term("text", text=text) for text in texts["text"]]
    terms += [api.Term("class", name=name) for name in texts["class"]]
    terms += [api.Term("like", id=id) for id in texts["like"]]
    terms += [api.Term("like", id=id, weight=-1) for id in texts["unlike"]]
    if not terms:
        raise BadRequest("Send a `file` or some `text` to search with.")
    return await gateway.search(
        api.Query([api.Component(terms)]),
        categories=api.parse_categories(texts["category"]),
        media_types=texts["type"],
        where=texts["where"],
        limit=msgspec.convert(texts["limit"][-1], int, strict=False) if texts["limit"] else None,
    )


ROUTES = [search]
