"""Scans only the places in a source where something has changed."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace

from suchlike_gateway.catalogue.paths import lineage
from suchlike_gateway.catalogue.scans import Around, Scan
from suchlike_gateway.catalogue.schema import FileState
from suchlike_gateway.ingest.scan import Sidecars, beside, look
from suchlike_gateway.ingest.walk import Walk


def with_accompanied(
    changed: Collection[bytes], sidecars: Sidecars, names_in: Callable[[bytes], list[bytes]]
) -> set[bytes]:
    """A new `film.en.srt` is a change to `film.mkv`."""
    suffixes, places = tuple({one for some in sidecars.values() for one in some}), set(changed)
    for path in changed:
        folder, stem = os.path.split(path)
        while path.lower().endswith(suffixes) and stem != (stem := os.path.splitext(stem)[0]):
            media = beside(stem, names_in(folder), tuple(sidecars))
            places.update(os.path.join(folder, name) for name in media)
    return places


def scan_changes(whole: Walk, around: Around, sidecars: Sidecars) -> Scan | None:
    """None where a drive or a link has a part in it: only a whole scan tells gone from offline."""
    scan, holders = Scan(whole.root), set()
    for place, known in around.known.items():
        holder = next(one for one in lineage(place) if one in around.drives)
        if not around.drives[holder] or os.path.realpath(place) != place:
            return None
        if any(place in lineage(drive) for drive in around.drives):
            return None
        folder, name = os.path.split(place)
        if os.path.lexists(place) and name not in whole.names_in(folder):
            return None  # Its letter case has changed, on a disk that ignores case.
        walk = replace(
            whole, root=place, known=known, unreadable=scan.unreadable, mounts=[], links=[]
        )
        present = set(look(walk, sidecars, scan))
        if walk.mounts or walk.links or scan.unreadable:
            return None
        expected = (path for path, one in known.items() if one.state != FileState.FORGOTTEN)
        if gone := [path for path in expected if path not in present]:
            scan.gone += gone
            holders.add(holder)
    for holder in holders:
        if not any(listing.names for listing in replace(whole, root=holder)):
            return None
    return scan
