"""Faults

What a library withstands. Every file here is generated.
"""

import os
import random
import signal
import sqlite3
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from PIL import Image

from suchlike.errors import NotFound
from suchlike_gateway.ingest.stamps import sight
from tests import faults, full_disk, fuzzing, tiny
from tests.benchmarks.usage import run, stopwatch
from tests.conftest import Toys
from tests.faults import without_models
from tests.support import COMMAND, Product, eventually, settled


@contextmanager
def scratch(bench):
    with tempfile.TemporaryDirectory(dir=bench.cache) as folder:
        yield Path(folder)


def tally_row(tally, names):
    return {name.capitalize(): tally.get(name, 0) for name in names}


KILL_COLUMNS = [
    "kills",
    "gateway",
    "worker",
    "everything",
    "while resuming",
    "with work left",
    "acknowledged uploads",
]


def kills(bench):
    """Kills

    Two servers get the same uploads, tags, deletions, rebuilds and scans of a changing folder. One
    gets `kill -9` at a seeded moment: its gateway, a worker or every process, and sometimes again
    while it resumes. Only requests that it did not answer are repeated. After each restart it must
    equal the other in objects, paths, tags, thumbnails, blob count and search scores, and pass
    `check`; the run ends at the first difference. The media are the tests' toy modality.
    """
    with scratch(bench) as folder:
        (folder / "twin").mkdir()
        victim, twin = Toys(folder), Toys(folder / "twin")
        rounds = faults.Kills(victim, twin, victim.folder, faults.toy_file, bench.seed, 12)
        bench.table([tally_row(rounds.run(5 if bench.quick else 100), KILL_COLUMNS)])


def real_kills(bench):
    """Kills with the real services

    The same, on pictures, sounds, videos and models, without the neural features.
    """
    with scratch(bench) as folder:

        def make(chance):
            path = folder / f"made.{chance.choice(['jpg', 'wav', 'mp4', 'stl'])}"
            return path.suffix, tiny.write(path, chance.randrange(10**6)).read_bytes()

        (media := folder / "media").mkdir()
        victim, twin = without_models(folder), without_models(folder, "twin")
        rounds = faults.Kills(victim, twin, media, make, bench.seed, 4)
        bench.table([tally_row(rounds.run(2 if bench.quick else 5), KILL_COLUMNS)])


def full_disks(bench):
    """Full disks

    As for kills, but the library's 32 MB disk fills to the last byte, and is freed once ingest has
    stopped. A search is tried while it is full.
    """
    with scratch(bench) as folder:
        tally = full_disk.run(folder, 2 if bench.quick else 10)
    bench.table(
        [{"Fillings": tally["kills"]} | tally_row(tally, ["with work left", "searches answered"])]
    )


def damaged_media(bench):
    """Damaged media

    Seeded truncations and bit flips of a small file in each of 24 formats. Four in five are
    uploaded and indexed without the neural features, and the rest are queries. An upload is lost
    if it was acknowledged and is then neither an object nor listed as failed. A hang is 20 s
    without progress. A crash of a decoder costs that file alone.
    """
    count = 240 if bench.quick else 5000
    with scratch(bench) as folder, without_models(folder, patience=20).serving() as client:
        tally = faults.send_damaged(client, tiny.every_format(folder), count, bench.seed)
        problems = len(client.check().problems)
    outcomes = [
        "indexed",
        "failed",
        "searched",
        "refused",
        "unanswered",
        "crashes",
        "hangs",
        "server errors",
        "lost",
    ]
    bench.table([{"Files": count} | tally_row(tally, outcomes) | {"Problems in `check`": problems}])


def bad_requests(bench):
    """Bad requests

    Schemathesis runs its coverage and fuzzing phases over every operation of the OpenAPI document,
    on a library of all four media, and is told some ids, files and names that the library knows.
    It fails at a 5xx other than 503, a hang, or a reply outside its schema. Then sound stream
    messages and queries are sent with one value spoiled, or their text cut.
    """
    with scratch(bench) as folder, without_models(folder).serving() as client:
        suffixes = ["jpg", "wav", "mp4", "stl"] * 10
        files = [tiny.write(folder / f"{n}.{suffix}", n) for n, suffix in enumerate(suffixes)]
        for path in files:
            client.upload(path)
        settled(client)
        known = fuzzing.vocabulary(client, files[:4])
        statuses = fuzzing.send_bad_messages(client, known, 100 if bench.quick else 600, bench.seed)
        found = fuzzing.schemathesis(client, known, folder, bench.seed, 5 if bench.quick else 40)
        problems = len(client.check().problems)
    assert not found["not reached"], found
    bench.table(
        [
            tally_row(found, ["operations", "requests", "accepted", "lost"])
            | {"Routes that gave 503": len(found["unavailable"]), "Problems in `check`": problems}
        ]
    )
    errors = sum(count for status, count in statuses.items() if status >= 500)
    bench.table(
        [
            {
                "Spoiled messages and queries": statuses.total(),
                "Accepted": statuses[200],
                "5xx": errors,
            }
        ]
    )


def large_folder(bench):
    """A large folder

    100,000 files in 1,000 subfolders. One photo is really indexed, and its catalogue record is
    repeated for the others, each an object of its own. These files are empty, so one that was read
    would be listed as failed, which ends the run. Then `index` rescans them, and `serve` follows
    ten new photos, one at a time.
    """
    count = 10_000 if bench.quick else 100_000
    with scratch(bench) as folder:
        product, media = Product(folder / "library", services="image"), folder / "media"
        media.mkdir()
        tiny.write(media / "first.jpg", 0)
        product.run("index", media)
        repeat_record(product.library, media, count)
        used = run(*COMMAND, "index", media, env=product.environment)
        rows = [
            {"Work": f"Rescan of {count:,} unchanged files", "CPU s": used.cpu, "Wall s": used.wall}
        ]
        with product.serving(media) as client:
            assert settled(client).objects == {"image": count}
            gateway, before = psutil.Process(client.process.pid), None
            for number in range(11):  # The first starts the workers.
                before = (sum(gateway.cpu_times()[:2]), time.monotonic()) if number == 1 else before
                path = tiny.write(media / f"{number}/new.jpg", number + 1)
                eventually(lambda path=path: is_searchable(client, path))
            cpu, wall = sum(gateway.cpu_times()[:2]) - before[0], time.monotonic() - before[1]
        rows.append(
            {
                "Work": "A new photo until it is searchable; CPU of the gateway",
                "CPU s": cpu / 10,
                "Wall s": wall / 10,
            }
        )
    bench.table(rows)


def is_searchable(client, path):
    with suppress(NotFound):
        return client.object(path)


def repeat_record(library, media, count):
    with closing(sqlite3.connect(library / "catalogue.sqlite")) as db, db:
        db.row_factory = sqlite3.Row
        file, object = (
            dict(db.execute(f"SELECT * FROM {table}").fetchone()) for table in ("files", "objects")
        )
        for number in range(2, count + 1):
            (path := media / f"{number % 1000}/{number}.jpg").parent.mkdir(exist_ok=True)
            path.touch()
            seen = sight(os.fsencode(path), ())._asdict()
            rows = {
                "objects": object | {"number": number, "id": f"{number:032x}"},
                "files": file | seen | {"object": number},
            }
            for table, row in rows.items():
                db.execute(
                    f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", [*row.values()]
                )


def stopping(bench):
    """Ctrl-C

    From the signal until `index` and all its workers have gone, at seeded moments of indexing
    photos, in the midst of recording 100,000 new files, and with a decoder stuck.
    """
    chance, waits = random.Random(bench.seed), []
    with scratch(bench) as folder:
        toys, product = Toys(folder), without_models(folder, "photos", services="image")
        toys.write("stuck.toy", 1, "hang")
        for number in range(100):
            tiny.picture(number).resize((1500, 1000), Image.Resampling.BICUBIC).save(
                toys.folder / f"{number}.jpg"
            )
        (folder / "crowd").mkdir()
        crowd = Toys(folder / "crowd")
        for number in range(100_000):
            (crowd.folder / f"{number}.toy").touch()
        log = crowd.library / "catalogue.sqlite-wal"
        moments = [
            *[(product, toys.folder, lambda: not time.sleep(chance.uniform(0, 3)))] * 5,
            (crowd, crowd.folder, lambda: log.stat().st_size > 1 << 20),
            (toys, toys.folder, toys.log.exists),
        ]
        for library, media, has_come in moments:
            with library.started("index", media) as process:
                eventually(lambda: faults.children(process.pid))
                eventually(has_come)
                workers = faults.children(process.pid)
                with stopwatch() as used:
                    process.send_signal(signal.SIGINT)
                    process.wait()
            waits.append((used.wall, sum(map(faults.is_running, workers))))
    longest, left = map(max, zip(*waits, strict=True))
    bench.table([{"Stops": len(waits), "Longest, s": longest, "Processes left": left}])


def panorama(bench):
    """A panorama of 220 megapixels

    Indexed without the neural features. JPEG decodes at an eighth of its size, and PNG cannot.
    """
    rows = []
    for suffix, options in {"jpg": {}, "png": {"compress_level": 1}}.items():
        with scratch(bench) as folder:
            tiny.picture(1).resize((44_000, 5000), Image.Resampling.NEAREST).save(
                path := folder / f"wide.{suffix}", **options
            )
            product = without_models(folder, services="image")
            rows.append(
                {"Format": suffix.upper()}
                | run(*COMMAND, "index", path, env=product.environment).row()
            )
    bench.table(rows)


PARTS = [
    kills,
    real_kills,
    full_disks,
    damaged_media,
    bad_requests,
    large_folder,
    stopping,
    panorama,
]
