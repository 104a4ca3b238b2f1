"""The store on a Qdrant server, where collections are prefixed by library and service."""

import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from http import HTTPStatus
from itertools import batched, chain
from typing import Any, Self
from uuid import UUID

import httpx
import numpy as np
from pyroaring import BitMap
from qdrant_client import QdrantClient, models
from qdrant_client.http.exceptions import ResponseHandlingException, UnexpectedResponse

from suchlike.blobs import Blobs
from suchlike.errors import Unavailable
from suchlike.settings import Settings
from suchlike.store import (
    Selection,
    Space,
    Store,
    as_distances,
    payloads,
    point_ids,
    points_of,
    sparse_entries,
)
from suchlike.vectors import Array, Points

VECTOR = "v"
TIMEOUT_SECONDS = 120
NUMBERS_PER_REQUEST = 1_000_000
"""As JSON, this stays under the server's 32 MB a request."""
IDS_PER_HIT = 16
"""A filter can name about this many objects for what one returned point costs."""
DEEPER = 4
WIDEST_UNQUANTISED = 128
ON_DISK = models.Memory.COLD
RESCORED = models.QuantizationSearchParams(rescore=True)
"""Calibration needs the true distances, not those between the quantised rows."""

type Hits = list[tuple[UUID, float]]


class ServerStore(Store):
    def __init__(self, client: QdrantClient, prefix: str) -> None:
        self._client, self._prefix = client, prefix
        self._seen: set[str] = set()

    @classmethod
    def connect(cls, settings: Settings, service: str) -> Self:
        # Whether the network to the server needs TLS is for its operator to judge.
        with warnings.catch_warnings(action="ignore"):
            client = QdrantClient(
                settings.qdrant_url,
                api_key=settings.qdrant_api_key,
                timeout=TIMEOUT_SECONDS,
                check_compatibility=False,  # It would cost each cold start a request.
            )
        client.http.client.add_middleware(_naming_outages)
        return cls(client, f"suchlike-{Blobs(settings).library_id()}-{service}-")

    def collections(self) -> list[str]:
        names = (entry.name for entry in self._client.get_collections().collections)
        return sorted(name[len(self._prefix) :] for name in names if name.startswith(self._prefix))

    def add(self, collection: str, space: Space, points: Points, values: Array) -> None:
        name = self._prefix + collection
        if not self.count(collection):
            self._create(name, space)
        entries = zip(point_ids(points), values, payloads(points), strict=True)
        for some in batched(entries, _rows_per_request(space), strict=False):
            batch = [
                models.PointStruct(
                    id=str(point), vector={VECTOR: _vector(space, row)}, payload=tags
                )
                for point, row, tags in some
            ]
            self._client.upsert(name, batch, wait=True)

    def remove(self, collection: str, objects: Collection[int]) -> None:
        if objects and self.count(collection):
            self._client.delete(self._prefix + collection, _filter(Selection(objects)), wait=True)

    def drop(self, collection: str) -> None:
        self._seen.discard(self._prefix + collection)
        self._client.delete_collection(self._prefix + collection)

    def flush(self) -> None:
        """Every write has already waited for the server's log."""

    def count(self, collection: str) -> int:
        name = self._prefix + collection
        if name in self._seen or self._client.collection_exists(name):
            self._seen.add(name)
            with _unless(HTTPStatus.NOT_FOUND):  # Another replica has dropped it.
                return self._client.count(name, exact=False).count
        return 0

    def census(self, collection: str, among: Selection) -> dict[int, int]:
        if not (among.can_match and self.count(collection)):
            return {}
        name, allowed = self._prefix + collection, _filter(among)
        most = self._client.count(name, allowed).count or 1
        hits = self._client.facet(name, "object", allowed, limit=most, exact=True).hits
        return {int(hit.value): hit.count for hit in hits if hit.count}

    def close(self) -> None:
        self._client.close()

    def _search(
        self, collection: str, space: Space, queries: Array, limit: int, among: Selection
    ) -> list[Hits]:
        """The server takes no bitmap, and a list of millions of objects is past its limit."""
        name = self._prefix + collection
        if among.objects is None:
            return self._ask(name, space, queries, limit, among)
        objects, depth = BitMap(among.objects), DEEPER * limit
        while depth * IDS_PER_HIT < len(objects):  # A wide filter is quicker applied here.
            found = self._ask(name, space, queries, depth, replace(among, objects=None))
            kept = [_of_objects(hits, objects)[:limit] for hits in found]
            if all(len(k) == limit or len(f) < depth for k, f in zip(kept, found, strict=True)):
                return kept
            depth *= DEEPER
        by_part = [
            self._ask(name, space, queries, limit, replace(among, objects=part))
            for part in batched(objects, NUMBERS_PER_REQUEST, strict=False)
        ]
        return [_by_distance(space, [*chain(*row)])[:limit] for row in zip(*by_part, strict=True)]

    def _ask(
        self, name: str, space: Space, queries: Array, limit: int, among: Selection
    ) -> list[Hits]:
        allowed, exact = _filter(among), among.segments is not None
        params = models.SearchParams(exact=exact, quantization=RESCORED)
        requests = [
            models.QueryRequest(
                query=_vector(space, row), using=VECTOR, limit=limit, filter=allowed, params=params
            )
            for row in queries
        ]
        # Each query carries its own copy of the filter.
        named = sum(
            len(ids or ()) for ids in (among.objects, among.segments, among.without_objects)
        )
        return [
            [(UUID(str(hit.id)), hit.score) for hit in reply.points]
            for batch in batched(requests, _rows_per_request(space, named), strict=False)
            for reply in self._client.query_batch_points(name, batch)
        ]

    def _fetch(
        self, collection: str, among: Selection, sample: int | None
    ) -> list[tuple[UUID, object]]:
        name, allowed = self._prefix + collection, _filter(among)
        points: list[Any] = self._client.query_points(
            name,
            query=models.SampleQuery(sample=models.Sample.RANDOM) if sample else None,
            query_filter=allowed,
            limit=sample or self._client.count(name, allowed).count or 1,
            with_payload=False,
            with_vectors=True,
        ).points
        return [(UUID(point.id), point.vector[VECTOR]) for point in points]

    def _create(self, name: str, space: Space) -> None:
        dense, sparse = {}, {}
        if space.distance == "sparse":
            sparse[VECTOR] = models.SparseVectorParams(
                index=models.SparseIndexParams(memory=ON_DISK)
            )
        else:
            dense[VECTOR] = models.VectorParams(
                size=space.size,
                distance=models.Distance(space.distance.title()),
                datatype=models.Datatype(space.dtype),
                memory=ON_DISK,
            )
            if space.size > WIDEST_UNQUANTISED and space.dtype != "uint8":
                as_bytes = models.ScalarQuantizationConfig(type=models.ScalarType.INT8)
                dense[VECTOR].quantization_config = models.ScalarQuantization(scalar=as_bytes)
        if not self._client.collection_exists(name):
            with _unless(HTTPStatus.CONFLICT):  # Another replica was quicker.
                self._client.create_collection(name, dense, sparse)
        by_value = models.IntegerIndexParams(
            type=models.IntegerIndexType.INTEGER, lookup=True, range=False, memory=ON_DISK
        )
        for field in ("object", "segment"):
            self._client.create_payload_index(name, field, by_value)


@contextmanager
def _unless(status: HTTPStatus) -> Iterator[None]:
    try:
        yield
    except UnexpectedResponse as error:
        if error.status_code != status:
            raise


def _naming_outages(
    request: httpx.Request, send: Callable[[httpx.Request], httpx.Response]
) -> httpx.Response:
    """So that a query names the service as missing, and ingest tries again."""
    try:
        response = send(request)
    except ResponseHandlingException as error:
        raise Unavailable(f"Cannot reach Qdrant: {error.source!r}") from error
    if response.is_server_error or response.status_code in (401, 403, 429):
        raise Unavailable(f"Qdrant answered HTTP {response.status_code}: {response.text[:200]}")
    return response


def _rows_per_request(space: Space, further_numbers: int = 0) -> int:
    return max(NUMBERS_PER_REQUEST // (2 * space.size + 16 + further_numbers), 1)


def _of_objects(hits: Hits, objects: BitMap) -> Hits:
    owners = points_of([point for point, _ in hits]).objects.tolist()
    return [hit for hit, owner in zip(hits, owners, strict=True) if owner in objects]


def _by_distance(space: Space, hits: Hits) -> Hits:
    distances = as_distances(space, [score for _, score in hits])
    return [hits[place] for place in np.argsort(distances, kind="stable")]


def _vector(space: Space, row: Array) -> Any:
    if space.distance != "sparse":
        return row.astype(float).tolist()
    indices, weights = sparse_entries(row)
    return models.SparseVector(indices=indices, values=weights)


def _filter(among: Selection) -> models.Filter:
    def any_of(field: str, values: Collection[int]) -> Any:
        return models.FieldCondition(key=field, match=models.MatchAny(any=list(values)))

    required = {"object": among.objects, "segment": among.segments}
    return models.Filter(
        must=[any_of(field, values) for field, values in required.items() if values is not None],
        must_not=[any_of("object", among.without_objects)] if among.without_objects else None,
    )
