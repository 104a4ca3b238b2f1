"""A library of the thesis's size, or a share of it: the real benchmark files among distractors."""

import asyncio
import hashlib
import json
import os
import shutil
import time
from collections import defaultdict
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import sqlalchemy as sa
from filelock import FileLock
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from suchlike.blobs import object_key
from suchlike.index import collection_name
from suchlike.settings import Settings
from suchlike.store import open_store
from suchlike.transports import ENTRY_POINTS
from suchlike.vectors import SEGMENT_BITS, Points, joined, positions_at, segment_keys
from suchlike_gateway.catalogue import Catalogue, schema, searchable
from tests.benchmarks.data import link
from tests.benchmarks.library import Library
from tests.benchmarks.suites import audio, image, model3d
from tests.benchmarks.suites.scale.distractors import Reel
from tests.benchmarks.suites.video.files import real_clips

FULL, TENTH = 1, 0.1
NUMBERS_EACH = 1_000_000
SECONDS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Size:
    objects: int
    hours: float = 0


THESIS = {
    "image": Size(164_512),
    "audio": Size(4_397, 300),
    "video": Size(200, 20),
    "model3d": Size(12_969),
}


@dataclass(frozen=True)
class Member:
    """An object as the catalogue needs it."""

    row: dict
    path: Path
    segments: np.ndarray


def real_sets(bench, medium):
    """The files of other suites' libraries: in quick mode too, since building twice costs much."""
    bench = replace(bench, quick=False)
    if medium == "image":
        return [image.altered_queries(bench)[0]]
    if medium == "audio":
        return [audio.tracks_and_clips(bench)[1], bench.data.glob("humming/midi/*.mid")]
    return [real_clips(bench) if medium == "video" else model3d.princeton(bench)]


@contextmanager
def grown(bench, share, media=tuple(THESIS)):
    """The kept library. A feature whose version has changed is made again."""
    bench = replace(bench, fresh=False)
    folder = bench.cache / "scale" / f"{share:g}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "run.lock"):
        library = Library(folder, [])
        library.run("categories")
        for medium in media:
            (entry,) = entry_points(group=ENTRY_POINTS, name=medium)
            standard = (one for one in entry.load().categories if one.profile == "standard")
            features = {feature.name: feature for one in standard for feature in one.features}
            versions = {name: feature.version for name, feature in features.items()}
            stamp = folder / f"{medium}.json"
            held = json.loads(stamp.read_text()) if stamp.exists() else {}
            if changed := [name for name in features if held.get(name) != versions[name]]:
                Filling(library.state, medium, features, changed).run(bench, share)
                stamp.write_text(json.dumps(versions))
        yield library


def largest(bench):
    return grown(bench, TENTH if bench.quick else FULL)


class Filling:
    """Writes one medium's feature files, previews, collections and catalogue rows."""

    def __init__(self, state, medium, features, changed):
        self._settings, self._blobs = Settings(library=state), state / "blobs"
        self._medium, self._all = medium, features
        self._features = {name: features[name] for name in changed}
        self._kept = features.keys() - changed
        self._first = (list(THESIS).index(medium) + 1) * NUMBERS_EACH
        self._members, self._unstored = [], defaultdict(list)

    def run(self, bench, share):
        with closing(open_store(self._settings, self._medium)) as self._store:
            for collection in self._store.collections():
                if collection.rpartition("-v")[0] not in self._kept:
                    self._store.drop(collection)
            real = [
                arrays
                for files in real_sets(bench, self._medium)
                for arrays in self._take(bench, files)
            ]
            size = THESIS[self._medium]
            count = round(share * size.objects) - len(real)
            self._invent(real, count, round(share * size.hours * 3600 / count))
            self._store_rows()
            while self._store.unsettled():
                time.sleep(0.5)
        with closing(Catalogue(self._settings)) as catalogue:
            asyncio.run(catalogue.write(self._record))

    def _take(self, bench, files):
        with bench.indexed(files) as kept:
            originals = {numbered.name: path for path, numbered in kept.links.items()}
            with closing(Catalogue(Settings(library=kept.state))) as catalogue:
                listing = sa.select(schema.objects, schema.files.c.name).join(schema.files)
                rows = asyncio.run(catalogue.read(lambda db: db.execute(listing).mappings().all()))
            for row in {row["id"]: dict(row) for row in rows}.values():
                number = self._first + len(self._members)
                for kind in ("features", "previews"):
                    source = kept.state / "blobs" / object_key(kind, row["number"])
                    shutil.copyfile(source, self._blob(kind, number))
                arrays = load_file(self._blob("features", number))
                self._enter(Member(row, originals[row.pop("name")], arrays["segments"]))
                for name in self._features:
                    if f"{name}/values" in arrays:
                        times = arrays[f"{name}/times"]
                        points = self._points(number, arrays["segments"], times)
                        self._unstored[name].append((points, arrays[f"{name}/values"]))
                yield arrays

    def _invent(self, real, count, seconds):
        rng, donors = np.random.default_rng(0), list(self._members)
        reel = Reel(real, {name: one.space for name, one in self._features.items()}, rng)
        with safe_open(self._blob("features", self._first), "np") as file:
            notes = {name: text for name, text in file.metadata().items() if name != "checksum"}
        pace = seconds or 1
        for first in range(0, count, at_once := max(SECONDS_AT_ONCE // pace, 1)):
            origins = np.arange(min(at_once, count - first) + 1) * pace
            made = reel.derive(first * pace, int(origins[-1]))
            cuts = {name: np.searchsorted(rows.times, origins) for name, rows in made.items()}
            starts = reel.segment_starts(first * pace, origins[-1])
            keys = defaultdict(list)
            for place, origin in enumerate(origins[:-1].tolist()):
                inner = starts[slice(*np.searchsorted(starts, [origin + 1, origin + pace]))]
                edges = np.concatenate([[0], inner - origin, [seconds]])
                arrays = {"segments": np.column_stack([edges[:-1], edges[1:]])}
                number = self._first + len(self._members)
                for name, rows in made.items():
                    own = slice(cuts[name][place], cuts[name][place + 1])
                    arrays[f"{name}/values"] = rows.values[own]
                    arrays[f"{name}/times"] = times = rows.times[own] - origin
                    if seconds and name in self._features:
                        keys[name].append(segment_keys(number, positions_at(edges[:-1], times)))
                self._write(number, arrays, notes)
                self._enter_like(donors, number, arrays["segments"])
            for name in made.keys() & self._features.keys():
                owners = np.repeat(np.arange(len(origins) - 1), np.diff(cuts[name]))
                numbers = number + 2 - len(origins) + owners
                points = Points(
                    np.concatenate(keys[name]) if seconds else segment_keys(numbers, 0),
                    made[name].times - origins[owners],
                    np.arange(len(owners)) - cuts[name][owners],
                )
                self._unstored[name].append((points, made[name].values))

    def _write(self, number, arrays, notes):
        path = self._blob("features", number)
        earlier = load_file(path) if self._kept else {}
        kept = {name: earlier[name] for name in earlier if name.partition("/")[0] in self._kept}
        save_file(kept | arrays, path, notes)

    def _enter(self, member):
        member.row["number"] = self._first + len(self._members)
        self._members.append(member)

    def _enter_like(self, donors, number, segments):
        donor = donors[number % len(donors)]
        if not (previews := self._blob("previews", number)).exists():
            link(self._blob("previews", donor.row["number"]), previews)
        row = donor.row | {"id": hashlib.md5(str(number).encode()).hexdigest()}
        if seconds := float(segments[-1, 1]):
            row["metadata"] = row["metadata"] | {"duration": seconds}
        self._enter(Member(row, Path("/synthetic", f"{number}{donor.path.suffix}"), segments))

    def _points(self, number, segments, times):
        keys = segment_keys(number, positions_at(segments[:, 0], times))
        return Points(keys, times, np.arange(len(times)))

    def _store_rows(self):
        while self._unstored:
            name, parts = self._unstored.popitem()
            points, values = zip(*parts, strict=True)
            feature = self._features[name]
            collection = collection_name(name, str(feature.version))
            self._store.add(collection, feature.space, joined(points), np.concatenate(values))

    def _blob(self, kind, number):
        path = self._blobs / object_key(kind, number)
        if not number % 1000:
            path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def _record(self, db):
        first, last = self._first, self._first + NUMBERS_EACH - 1
        keys = schema.segments.c.key.between(first << SEGMENT_BITS, last << SEGMENT_BITS)
        db.execute(schema.segments.delete().where(keys))
        for column in (schema.facts.c.object, schema.files.c.object, schema.objects.c.number):
            db.execute(column.table.delete().where(column.between(first, last)))
        db.execute(schema.holdings.delete().where(schema.holdings.c.media_type == self._medium))
        common = {"stamp": "", "state": schema.FileState.SEEN}
        rows = {
            schema.objects: [member.row for member in self._members],
            schema.files: [
                {"path": os.fsencode(one.path), "name": one.path.name, "object": one.row["number"]}
                | {"size": one.row["size"], "wanted": one.row["wanted"], **common}
                for one in self._members
            ],
            schema.segments: [
                {"key": key, "start": start, "end": end}
                for one in self._members
                for key, (start, end) in enumerate(
                    one.segments.tolist(), one.row["number"] << SEGMENT_BITS
                )
            ],
            schema.holdings: [
                {"media_type": self._medium, "feature": name, "version": str(feature.version)}
                for name, feature in self._all.items()
            ],
        }
        for table, entries in rows.items():
            db.execute(table.insert(), entries)
        searchable.refresh(db, range(first, first + len(self._members)))
