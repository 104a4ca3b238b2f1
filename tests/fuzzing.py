"""Seeded bad requests and stream messages, for a server that a test or a benchmark has started."""

import base64
import copy
import json
import random
import subprocess
import sys
from collections import Counter

import httpx
from prometheus_client.parser import text_string_to_metric_families
from websockets.sync.client import connect

from tests.faults import listed
from tests.support import PATIENCE_SECONDS, settled

ODD_VALUES = [
    *(None, True, 0, -1, 0.5, 1e-320, 1e6, 1e308, -1e308, 2000, 2**63, -(10**30)),
    *("", " ", "\0", "\ud800", "é😀", "%", '"', "nan", "../..", "AA==", "x" * 5000),
    *("0" * 32, "0" * 32 + "-" + "9" * 30),
    *([], [[]], [None], [[[0, 0]]], {}, {"": 1}, {"\0": 0}),
]


def vocabulary(client, files):
    """Values that the library knows, by the name of the field. Guesses would all end in a 404."""
    objects, categories = listed(client), client.categories()
    return {
        "id": [one.id for one in objects[:8]],
        "type": sorted({kind for one in categories for kind in one.terms} | {"file", "like"}),
        "data": [base64.b64encode(path.read_bytes()).decode() for path in files],
        "name": [*(one.name for one in categories[:3]), "gear"],
        "field": ["duration", "tag", "class", "name", "folder", "size", "modified"],
        "media_type": sorted({one.media_type for one in objects}),
        "category": [one.name for one in categories],
    }


def with_known_values(node, known):
    """The OpenAPI document, in which the fields named in `known` often take those values."""
    if isinstance(node, list):
        return [with_known_values(one, known) for one in node]
    if not isinstance(node, dict):
        return node

    def hinted(name, schema):
        is_text = name in known and "string" in json.dumps(schema) and "items" not in schema
        return {"anyOf": [{"enum": known[name]}, schema]} if is_text else schema

    node = {key: with_known_values(value, known) for key, value in node.items()}
    if "in" in node and "schema" in node:
        node["schema"] = hinted(node["name"], node["schema"])
    if "properties" in node:
        node["properties"] = {name: hinted(name, one) for name, one in node["properties"].items()}
    return node


def metric_samples(client, name):
    families = text_string_to_metric_families(client.request("GET", "/metrics").decode())
    return [one for family in families for one in family.samples if one.name == name]


def served(client):
    """The server's own count of its replies, by method, route and status."""
    return Counter(
        {
            (one.labels["method"], one.labels["route"], int(one.labels["status"])): int(one.value)
            for one in metric_samples(client, "suchlike_request_seconds_count")
        }
    )


def schemathesis(client, known, folder, seed, examples, phases="coverage,fuzzing"):
    """Over every operation. A hang, a reply outside its schema or a 5xx but 503 fails it."""
    document = with_known_values(json.loads(client.request("GET", "/schema")), known)
    (folder / "openapi.json").write_text(json.dumps(document))
    (folder / "schemathesis.toml").write_text(
        '[checks.not_a_server_error]\nexpected-statuses = ["2xx", "3xx", "4xx", 503]'
    )
    before, replies_before = {one.id for one in listed(client)}, served(client)
    options = {
        "url": client.url,
        "checks": "not_a_server_error,response_schema_conformance",
        "phases": phases,
        "seed": seed,
        "max-examples": examples,
        "request-timeout": PATIENCE_SECONDS,
        "generation-database": "none",
        "suppress-health-check": "all",
        "warnings": "off",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", "openapi.json", "--no-shrink"]
    command += [f"--{name}={value}" for name, value in options.items()]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    settled(client)
    replies = served(client) - replies_before
    gone = before - {one.id for one in listed(client)}
    reached = {(method.lower(), route) for method, route, _ in replies}
    operations = {(method, route) for route, some in document["paths"].items() for method in some}
    return {
        "operations": len(operations),
        "not reached": sorted(operations - reached),
        "requests": replies.total(),
        "accepted": sum(count for (*_, status), count in replies.items() if status < 300),
        "unavailable": sorted({route for _, route, status in replies if status == 503}),
        "lost": max(len(gone) - replies["DELETE", "/v1/objects/{id}", 204], 0),
    }


def sound_message(known, chance):
    def pick(name):
        return chance.choice(known[name])

    def term():
        carried = {
            "text": {"text": "1"},
            "like": {"id": pick("id")},
            "class": {"name": pick("name")},
            "motion": {"paths": [[[0.1, 0.2], [0.9, 0.5]]], "background": [[[0, 0], [1, 1]]]},
        }.get(kind := pick("type"), {"data": pick("data")})
        categories = {pick("category"): 1} if chance.random() < 0.2 else {}
        return {"type": kind, "weight": 1, "categories": categories, **carried}

    where = [{"field": pick("field"), "op": chance.choice(["!=", ">", "contains"]), "value": 0}]
    narrowed = {"where": where[: chance.randrange(2)], "media_types": [], "limit": 5}
    then = [{"terms": [term()], "within": 5}][: chance.randrange(2)]
    query = {"components": [{"terms": [term()], "then": then}], "min_score": 0, **narrowed}
    kinds = [
        *[{"type": "Q_SIM", "query": query}] * 4,
        {"type": "Q_MLT", "like": [pick("id")], "unlike": [pick("id")], **narrowed},
        {"type": "Q_WEIGH", "terms": [{"weight": 2, "categories": {pick("category"): 1}}]},
        {"type": "Q_CANCEL"},
        {"type": "M_LOOKUP", "objects": [pick("id")]},
    ]
    return {"id": chance.randrange(6), **chance.choice(kinds)}


def spoiled(message, chance):
    """As JSON, with one value replaced or left out, or with its text cut or garbled."""

    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from places(node[key])

    holder, key = chance.choice(list(places(message := copy.deepcopy(message))))
    if chance.random() < 0.2:
        del holder[key]
    else:
        holder[key] = chance.choice(ODD_VALUES)
    text = json.dumps(message)
    garbled = [text[: chance.randrange(len(text))], chance.randbytes(40), "[" * 100_000]
    return chance.choice(garbled) if chance.random() < 0.1 else text


def send_bad_messages(client, known, count, seed):
    """One socket must outlast them all. Each query also goes to `/v1/search`. Counts statuses."""
    chance, statuses = random.Random(seed), Counter()
    with (
        connect(f"{client.url.replace('http', 'ws')}/v1/stream", max_size=None) as socket,
        httpx.Client(base_url=client.url, timeout=PATIENCE_SECONDS) as http,
    ):
        for _ in range(count):
            message = sound_message(known, chance)
            socket.send(spoiled(message, chance))
            statuses[_outcome(socket)] += 1
            if query := message.get("query"):
                statuses[http.post("/v1/search", content=spoiled(query, chance)).status_code] += 1
    return statuses


def _outcome(socket):
    """Some messages get no answer, so a lookup marks where the answers to one end."""
    socket.send(json.dumps({"type": "M_LOOKUP", "id": "mark", "objects": []}))
    status, running, marked = 200, False, False
    while running or not marked:
        told = json.loads(socket.recv(PATIENCE_SECONDS))
        marked |= told["id"] == "mark"
        running = told["type"] == "QR_START" or (
            running and told["type"] not in ("QR_END", "QR_ERROR")
        )
        status = told.get("status", status)
    return status
