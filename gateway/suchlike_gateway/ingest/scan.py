"""Compares a source with the catalogue, by names and stamps alone."""

import bisect
import os
from collections.abc import Mapping, Sequence

from suchlike_gateway.catalogue.paths import Scan
from suchlike_gateway.catalogue.schema import FileState
from suchlike_gateway.catalogue.sql import folder_prefix
from suchlike_gateway.ingest.stamps import sight, split_companions
from suchlike_gateway.ingest.walk import Walk, names_in


def scan_source(
    walk: Walk, earlier_mounts: Sequence[bytes], sidecar_suffixes: Mapping[bytes, tuple[bytes, ...]]
) -> Scan:
    """`sidecar_suffixes` gives, for a medium's suffix, those of files that may accompany it."""
    scan, seen = Scan(walk.root, unreadable=walk.unreadable), []
    for listing in walk:
        prefix = folder_prefix(listing.folder)
        for name in listing.names:
            before = walk.known.get(path := prefix + name)
            companions = set(split_companions(before.companions)) if before else set()
            stem, suffix = os.path.splitext(name)
            if suffixes := sidecar_suffixes.get(suffix.lower()):
                companions.update(prefix + one for one in _beside(stem, listing.siblings, suffixes))
            try:
                sighting = sight(path, companions)
            except FileNotFoundError:
                continue
            except OSError as error:
                scan.unreadable[path] = f"Cannot read the file: {error.strerror}."
                continue
            seen.append(path)
            if not before or before.stamp != sighting.stamp:
                scan.changed.append(sighting)
    _find_the_gone(scan, walk, sorted(seen), {*walk.mounts, *earlier_mounts})
    return scan


def _find_the_gone(scan: Scan, walk: Walk, seen: list[bytes], mounts: set[bytes]) -> None:
    """A source or a drive that lists no files is offline, and nothing of it is forgotten."""
    known = sorted(path for path, one in walk.known.items() if one.state != FileState.FORGOTTEN)
    is_deleted_file = walk.root in walk.known and bool(names_in(os.path.dirname(walk.root)))
    scan.online = bool(seen) or not known or is_deleted_file
    away = [
        place
        for place in (*mounts, *walk.links)
        if _holds(known, place) and not _holds(seen, place)
    ]
    scan.mounts = {mount: mount not in away for mount in mounts}
    if scan.online:
        spared = {*seen, *scan.unreadable, *walk.links}
        out_of_reach = tuple(map(folder_prefix, [*scan.unreadable, *away]))
        scan.gone = [p for p in known if p not in spared and not p.startswith(out_of_reach)]


def _holds(paths: Sequence[bytes], folder: bytes) -> bool:
    first = bisect.bisect(paths, prefix := folder_prefix(folder))
    return first < len(paths) and paths[first].startswith(prefix)


def _beside(stem: bytes, siblings: Sequence[bytes], suffixes: tuple[bytes, ...]) -> list[bytes]:
    """Such as `film.srt` and `film.en.srt`. The siblings are sorted, and "/" follows "."."""
    first, stop = bisect.bisect(siblings, stem + b"."), bisect.bisect(siblings, stem + b"/")
    return [name for name in siblings[first:stop] if name.lower().endswith(suffixes)]
