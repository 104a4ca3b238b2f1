"""Compares a source with the catalogue, by names and stamps alone."""

import bisect
import os
from collections.abc import Iterator, Mapping, Sequence

from suchlike_gateway.catalogue.scans import Inner, Scan
from suchlike_gateway.catalogue.schema import FileState
from suchlike_gateway.catalogue.sql import folder_prefix
from suchlike_gateway.ingest.stamps import sight, split_companions
from suchlike_gateway.ingest.walk import Walk

Sidecars = Mapping[bytes, tuple[bytes, ...]]
"""For a medium's suffix, those of files that may accompany it."""


def scan_source(walk: Walk, drives: Sequence[bytes], sidecars: Sidecars) -> Scan:
    """`drives` are the sources inside this one that may be drives."""
    scan = Scan(walk.root, unreadable=walk.unreadable)
    _find_the_gone(scan, walk, sorted(look(walk, sidecars, scan)), drives)
    return scan


def look(walk: Walk, sidecars: Sidecars, scan: Scan) -> list[bytes]:
    """Notes the new and changed files in the scan. Returns all that it saw."""
    seen = []
    for listing in walk:
        prefix = folder_prefix(listing.folder)
        for name in listing.names:
            before = walk.known.get(path := prefix + name)
            companions = set(split_companions(before.companions)) if before else set()
            stem, suffix = os.path.splitext(name)
            if suffixes := sidecars.get(suffix.lower()):
                companions.update(prefix + one for one in beside(stem, listing.siblings, suffixes))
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
    return seen


def _find_the_gone(scan: Scan, walk: Walk, seen: list[bytes], drives: Sequence[bytes]) -> None:
    """A source or a drive that lists no files is offline, and nothing of it is forgotten."""
    known = sorted(path for path, one in walk.known.items() if one.state != FileState.FORGOTTEN)
    present = set(seen)

    def is_deleted_file(path: bytes) -> bool:
        was_file = path in walk.known and bool(walk.known[path].stamp) and not _holds(known, path)
        return was_file and not os.path.lexists(path) and bool(walk.names_in(os.path.dirname(path)))

    def has_files(place: bytes) -> bool:
        """Even now, since a drive may be unmounted in mid-scan."""
        return place in present or any(map(os.path.lexists, _inside(seen, place)))

    def is_away(place: bytes) -> bool:
        had_files = place in walk.known or _holds(known, place)
        return had_files and not has_files(place) and not is_deleted_file(place)

    scan.online = not is_away(walk.root)
    if not scan.online:
        return
    away = {place for place in (*drives, *walk.mounts) if is_away(place)}
    for place in {*drives, *walk.mounts}:
        if place not in away:
            scan.inner[place] = Inner(drive=place in walk.mounts, online=True)
        elif place in walk.listed or not os.path.exists(place):  # Otherwise it is only hidden.
            scan.inner[place] = Inner(drive=True, online=False)
    away |= {link for link in walk.links if not has_files(link)} | scan.unreadable.keys()
    out_of_reach = tuple(map(folder_prefix, away))
    scan.gone = [
        path
        for path in known
        if path not in present and path not in away and not path.startswith(out_of_reach)
    ]


def _holds(paths: Sequence[bytes], folder: bytes) -> bool:
    return any(_inside(paths, folder))


def _inside(paths: Sequence[bytes], folder: bytes) -> Iterator[bytes]:
    position = bisect.bisect(paths, prefix := folder_prefix(folder))
    while position < len(paths) and paths[position].startswith(prefix):
        yield paths[position]
        position += 1


def beside(stem: bytes, siblings: Sequence[bytes], suffixes: tuple[bytes, ...]) -> list[bytes]:
    """Such as `film.srt` and `film.en.srt`. The siblings are sorted, and "/" follows "."."""
    first, stop = bisect.bisect(siblings, stem + b"."), bisect.bisect(siblings, stem + b"/")
    return [name for name in siblings[first:stop] if name.lower().endswith(suffixes)]
