"""Where the OpenAPI document that Litestar makes differs from what the server does."""

from typing import Any

from suchlike.serving import PROBLEM_TYPE

PROBLEM_FIELDS = {"type": "string", "title": "string", "status": "integer", "detail": "string"}
PROBLEM_REPLY = {
    "description": "RFC 9457 problem details, whose `detail` names the cause",
    "content": {PROBLEM_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}},
}


def correct(document: dict[str, Any]) -> None:
    _loosen_unions(document)
    document["components"]["schemas"]["ProblemDetails"] = {
        "type": "object",
        "properties": {name: {"type": kind} for name, kind in PROBLEM_FIELDS.items()},
        "required": list(PROBLEM_FIELDS),
    }
    for operations in document["paths"].values():
        for replies in (operation["responses"] for operation in operations.values()):
            replies.pop("400", None)
            replies.get("204", {}).pop("content", None)
            replies["default"] = PROBLEM_REPLY


def _loosen_unions(node: Any) -> None:
    """`oneOf` would forbid 3 as a value that may be an integer or a number, since it is both."""
    if isinstance(node, dict) and "oneOf" in node:
        node["anyOf"] = node.pop("oneOf")
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            _loosen_unions(child)
