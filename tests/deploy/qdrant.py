"""A stand-in for a Qdrant server: the REST routes that we use, over qdrant-client's local mode.

Requests are the real client's, and are checked against its models of the server's API. Nothing
here shows how the real server indexes, quantises or scales.
"""

import json
import threading
import warnings
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

from pydantic import TypeAdapter
from pydantic_core import to_json
from qdrant_client import QdrantClient, models

from tests.servers import handling

MOST_BYTES = 32 << 20
DONE = {"status": "completed"}


@contextmanager
def qdrant(key):
    """Yields the variables that lead a service to it."""
    client, lock = QdrantClient(":memory:"), threading.Lock()

    def handle(method, target, headers, body):
        if headers.get("api-key") != key:
            return 401, {}, b"Must provide an API key"
        if len(body) > MOST_BYTES:
            return 400, {}, b"Payload error"
        _, name, route = [*unquote(urlsplit(target).path)[1:].split("/", 2), "", ""][:3]
        with lock:
            exists = bool(name) and client.collection_exists(name)
            if (method, route) == ("PUT", "") and exists:
                return 409, {}, b"It exists already"
            if route not in ("", "exists") and not exists:
                return 404, {}, b"No such collection"
            result = _result(client, f"{method} {route}".strip(), name, json.loads(body or "{}"))
        return 200, {"content-type": "application/json"}, to_json({"result": result})

    warnings.filterwarnings("ignore", ".*local (Qdrant|mode)", UserWarning)
    warnings.filterwarnings("ignore", "Local mode", UserWarning)
    with handling(handle) as address:
        yield {"SUCHLIKE_QDRANT_URL": f"http://{address}", "SUCHLIKE_QDRANT_API_KEY": key}


def _result(client, route, name, body):
    match route:
        case "GET":
            return client.get_collections()
        case "GET exists":
            return {"exists": client.collection_exists(name)}
        case "PUT":
            asked = models.CreateCollection(**body)
            return client.create_collection(name, asked.vectors, asked.sparse_vectors)
        case "DELETE":
            return client.delete_collection(name)
        case "PUT index":
            models.CreateFieldIndex(**body)
            return DONE
        case "PUT points":
            return client.upsert(name, models.PointsList(**body).points)
        case "POST points/delete":
            return client.delete(name, TypeAdapter(models.PointsSelector).validate_python(body))
        case "POST points/count":
            return client.count(name, models.CountRequest(**body).filter)
        case "POST points/query":
            return client.query_batch_points(name, [models.QueryRequest(**body)])[0]
        case "POST points/query/batch":
            return client.query_batch_points(name, models.QueryRequestBatch(**body).searches)
        case "POST facet":
            asked = models.FacetRequest(**body)
            return client.facet(name, asked.key, asked.filter, asked.limit)
    raise NotImplementedError(route)
