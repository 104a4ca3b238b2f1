"""What the writable and the sealed shards share of Qdrant Edge."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import qdrant_edge as edge

from suchlike.errors import Unavailable
from suchlike.store import Space, sparse_entries
from suchlike.vectors import Array

VECTOR = "v"
POINTS_PER_WRITE = 2048
BYTES_PER_READ = 4 << 20
MOST_SEGMENTS = 64
"""More than a shard has, or Qdrant would merge them, in as much memory as building one takes."""
HALF_BYTES = edge.TurboQuantQuantizationConfig(
    bits=edge.TurboQuantBitSize.Bits4, memory=edge.Memory.Cold
)
NO_RESCORING = edge.SearchParams(quantization=edge.QuantizationSearchParams(rescore=False))
"""A sealed shard has the exact rows for that."""

# Or Qdrant maps each file twice, and every page that both mappings touch counts twice as resident.
os.environ.setdefault("QDRANT_NO_MULTI_MMAP", "1")


def create(
    folder: Path, space: Space, fields: tuple[str, ...], sealed: bool, rough: bool = False
) -> edge.EdgeShard:
    """A shard whose payloads have those integer fields. A rough one scans 4 bits a number."""
    dense, sparse, memory = {}, {}, edge.Memory.Cold if sealed else None
    if space.distance == "sparse":
        weights = edge.VectorStorageDatatype.Float16 if sealed else None
        sparse[VECTOR] = edge.EdgeSparseVectorParams(on_disk=sealed, datatype=weights)
    else:
        dense[VECTOR] = edge.EdgeVectorParams(
            space.size,
            getattr(edge.Distance, space.distance.title()),
            on_disk=True,
            datatype=getattr(edge.VectorStorageDatatype, space.dtype.title()),
            quantization_config=HALF_BYTES if rough else None,
        )
    config = edge.EdgeConfig(
        dense,
        sparse,
        # With no graph to build, `optimize` only turns the shard into files that load at once.
        hnsw_config=edge.HnswIndexConfig(0, 16, 10_000, max_indexing_threads=1, payload_m=0),
        optimizers=edge.EdgeOptimizersConfig(
            indexing_threshold=1, default_segment_number=MOST_SEGMENTS
        ),
        max_search_threads=1,
        id_tracker_memory=memory,
        # Feature files are the log: whatever was not flushed is stored from them again.
        wal_enabled=False,
    )
    folder.mkdir(parents=True)
    shard = edge.EdgeShard.create(str(folder), config)
    for field in fields:
        schema = edge.IntegerIndexParams(lookup=True, range=False, enable_hnsw=False, memory=memory)
        shard.update(edge.UpdateOperation.create_field_index(field, schema))
    return shard


def searched_files(folder: Path) -> Iterator[Path]:
    for pattern in ("id_tracker*", "payload_index/*/*", f"vector_storage-{VECTOR}/*"):
        yield from filter(Path.is_file, folder.glob(f"segments/*/{pattern}"))


def start_caching(folder: Path) -> None:
    """Reads what lookups need into the system's cache, in a thread that no search waits for.

    Qdrant would fetch them a few pages at a time, which slows a server's first dozens of searches.
    """

    def read() -> None:
        room = bytearray(BYTES_PER_READ)
        with suppress(OSError):  # The shard may be merged away meanwhile.
            for path in searched_files(folder):
                with path.open("rb", buffering=0) as file:
                    while file.readinto(room):
                        pass

    threading.Thread(target=read, daemon=True).start()


def vector(space: Space, row: Array) -> Any:
    return edge.SparseVector(*sparse_entries(row)) if space.distance == "sparse" else row.tolist()


def request(space: Space, row: Array, limit: int, allowed: edge.Filter | None) -> edge.QueryRequest:
    query = edge.Query.Nearest(vector(space, row), using=VECTOR)
    return edge.QueryRequest(limit, query=query, filter=allowed, params=NO_RESCORING)


@contextmanager
def loading(collection: str) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt, SystemExit, Unavailable:
        raise
    except BaseException as error:  # A panic in Edge is no `Exception`.
        cause = str(error).partition("\n")[0] or type(error).__name__
        raise Unavailable(
            f"The collection {collection} cannot be read ({cause}). Run `suchlike check --repair`."
        ) from error
