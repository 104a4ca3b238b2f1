"""Seeded kills and damaged media. The tests run a few of each, and the benchmarks many."""

import io
import os
import random
import signal
import sqlite3
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest

from suchlike import api
from suchlike.blobs import object_key
from suchlike.errors import Disconnected, NotFound, SuchlikeError, Unavailable
from tests.support import Product, eventually, settled

HELD = "SELECT number, version, stage FROM objects JOIN files ON object = number"
UNFINISHED = (
    "SELECT 1 FROM files WHERE state = 0 UNION SELECT 1 FROM notes WHERE name LIKE 'refill%'"
)


def without_models(folder, name="library", **settings):
    """Neural features are postponed, which spares most of the work."""
    product = Product(folder / name, models=folder / "no-models", **settings)
    product.environment["XDG_CACHE_HOME"] = str(folder / "no-models")
    return product


def listed(client):
    page = client.objects(limit=api.MAX_LIMIT)
    found = page.results
    while page.next:
        found += (page := client.objects(limit=api.MAX_LIMIT, after=page.next)).results
    return found


def contents(client, examples=4):
    """All that a user can see of a library, and what some searches give."""
    failed = settled(client).failed
    ids = sorted(one.id for one in listed(client))
    objects = [client.object(id) for id in ids]
    shortest = sorted(objects, key=lambda one: len(one.segments))[:examples]
    searches = [client.search(like=one.id, limit=api.MAX_LIMIT).results for one in shortest]
    return {
        "failed": failed,
        "objects": objects,
        "thumbnails": [client.thumbnail(id) for id in ids],
        "scores": [{hit.id: round(hit.score, 3) for hit in hits} for hits in searches],
    }


def stored_blobs(library):
    folders = (library / "blobs" / name for name in ("features", "previews"))
    return [path for folder in folders for path in folder.rglob("*") if path.is_file()]


def children(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return sorted(int(child) for path in lists for child in path.read_text().split())


def is_running(pid):
    with suppress(FileNotFoundError, ProcessLookupError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


class Kills:
    """Two servers get the same work. One is killed in the midst of it, and must end the same.

    `make(random)` gives the suffix and the content of a new file.
    """

    def __init__(self, victim, twin, folder, make, seed, files_per_round):
        self.victim, self.twin, self.folder, self.make = victim, twin, folder, make
        self.random, self.files_per_round = random.Random(seed), files_per_round
        self.tally, self.names = Counter(), iter(range(10**9))

    def run(self, kills):
        self.change_files()
        unanswered = []
        with self.twin.serving() as clean:
            self.twin.run("index", self.folder)
            while True:
                with self.victim.serving() as client:
                    if not self.tally:
                        self.victim.run("index", self.folder)
                    while client.process.poll() is None:
                        for request in unanswered:
                            with suppress(NotFound):  # It had been done.
                                request(client)
                        self.compare(client, clean)
                        print(dict(self.tally), file=sys.stderr)
                        if self.tally["kills"] >= kills:
                            return self.tally
                        unanswered = self.kill_at_work(client, clean)
                if self.tally["kills"] < kills and self.random.random() < 0.2:
                    self.kill_while_starting()

    def compare(self, client, clean):
        assert contents(client) == contents(clean)
        blobs = 2 * len(listed(client))
        eventually(lambda: len(stored_blobs(self.victim.library)) == blobs)
        problems = client.check().problems
        # An upload or a deletion that was never answered may leave its copy behind.
        assert [one for one in problems if "No object has this upload" not in one.fault] == []

    def kill_at_work(self, client, clean):
        tagged = self.random.choice(sorted(one.id for one in listed(clean)))
        for server in (client, clean):
            server.tag(tagged, f"tag {self.tally['kills']}")
        requests = self.requests(listed(clean))
        self.change_files()
        started = time.monotonic()
        for request in requests:
            request(clean)
        settled(clean)
        delay = self.random.uniform(0, time.monotonic() - started)
        with ThreadPoolExecutor(1) as thread:
            sending = thread.submit(self.send, client, requests)
            time.sleep(delay)
            self.strike(client, sending)
            return sending.result()

    def strike(self, client, sending):
        whom = self.random.choice(["gateway", "everything", "everything", "worker"])
        self.kill(client.process, whom)
        if whom == "worker":
            sending.result()
            settled(client)

    def kill_while_starting(self):
        with self.victim.started("index", self.folder) as process:
            eventually(lambda: process.poll() is not None or children(process.pid))
            time.sleep(self.random.uniform(0, 1.5))
            if process.poll() is None:
                self.tally["while resuming"] += 1
                self.kill(process, "everything")

    def kill(self, process, whom):
        workers = children(process.pid)
        chosen = {"gateway": [process.pid], "everything": [process.pid, *workers]}
        pids = chosen.get(whom) or [workers[int(self.random.random() * len(workers))]]
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.tally.update(["kills", whom])
        if whom != "worker":
            process.wait()
            eventually(lambda: not any(map(is_running, workers)))
            self.inspect_remains()

    def inspect_remains(self):
        """As the kill left it, before anything has been resumed."""
        library = self.victim.library
        with closing(
            sqlite3.connect(f"{library.as_uri()}/catalogue.sqlite?mode=ro", uri=True)
        ) as db:
            held = db.execute(HELD).fetchall()
            new = db.execute(UNFINISHED).fetchall()
        for number in (number for number, version, _ in held if version):
            for kind in ("features", "previews"):
                assert (library / "blobs" / object_key(kind, number)).exists()
        self.tally["with work left"] += bool(new or any(stage for *_, stage in held))

    def send(self, client, requests):
        """Returns those that were not acknowledged."""
        for position, request in enumerate(requests):
            try:
                self.tally["acknowledged uploads"] += isinstance(request(client), api.Upload)
            except SuchlikeError as error:
                assert isinstance(error, Disconnected) or error.status in (502, 503), error  # noqa: PT017
                return requests[position:]
        return []

    def requests(self, objects):
        def upload():
            path = self.new_file(self.folder.parent)
            return lambda client: client.upload(path)

        uploaded = sorted(one.id for one in objects if one.paths[0].startswith("upload:"))
        requests = [upload(), upload(), lambda client: client.index(self.folder)]
        requests += [lambda client, id=id: client.delete(id) for id in uploaded[2:]]
        if self.random.random() < 0.25:
            requests.append(lambda client: client.rebuild())
        self.random.shuffle(requests)
        return requests

    def change_files(self):
        """Moves one, edits one, and replaces some."""
        old = sorted(self.folder.iterdir())
        self.random.shuffle(old)
        for path in old[:1]:
            path.rename(path.with_stem(str(next(self.names))))
        for path in old[1:2]:
            path.write_bytes(self.make(self.random)[1])
        for path in old[2 + self.files_per_round :]:
            path.unlink()
        for _ in range(self.files_per_round):
            self.new_file(self.folder)

    def new_file(self, folder):
        suffix, content = self.make(self.random)
        (path := folder / f"{next(self.names)}{suffix}").write_bytes(content)
        return path


class FullDisks(Kills):
    """In place of a kill, the victim's disk fills up. The folder above its library is that disk."""

    def strike(self, client, sending):
        filler = self.victim.library.with_name("filler")
        with suppress(OSError), filler.open("wb", buffering=0) as file:
            while True:
                file.write(bytes(1 << 16))
        sending.result()
        status = eventually(
            lambda: (now := client.status()) and (now.stalled or not now.pending) and now
        )
        assert not status.failed, "a full disk is no fault of a file"
        with pytest.raises(Unavailable, match="disk is full"):
            client.upload(self.new_file(self.folder.parent))
        self.tally["searches answered"] += bool(client.search(like=listed(client)[0].id).results)
        self.tally.update({"kills": 1, "with work left": bool(status.pending)})
        filler.unlink()
        settled(client)

    def kill_while_starting(self):
        pass


def toy_file(random):
    numbers = (str(random.randrange(10**6) / 10**4) for _ in range(random.randint(1, 200)))
    return ".toy", " ".join(["TOY", *numbers]).encode()


def damaged(content, random):
    """Cut short, or with up to 8 bits flipped. Half of the flips fall into the header."""
    if random.random() < 0.3:
        return content[: random.randrange(len(content))]
    changed, reach = bytearray(content), random.choice([min(256, len(content)), len(content)])
    for _ in range(random.randint(1, 8)):
        changed[random.randrange(reach)] ^= 1 << random.randrange(8)
    return bytes(changed)


def send_damaged(client, originals, count, seed, searched_share=0.2):
    """Uploads damaged copies of the files, or searches with them. Counts the outcomes."""
    chance, tally, accepted = random.Random(seed), Counter(), set()
    failed_before = settled(client).failed
    intact = {client.upload(path).id for path in originals}
    assert settled(client).failed == failed_before
    with httpx.Client(base_url=client.url, timeout=None) as http:
        for number in range(count):
            path = originals[number % len(originals)]
            file = f"{number}{path.suffix}", io.BytesIO(damaged(path.read_bytes(), chance))
            route = "search" if chance.random() < searched_share else "objects"
            reply = http.post(f"/v1/{route}", files={"file": file})
            if reply.status_code == 202:
                accepted.add((reply.json()["id"], file[0]))
            elif reply.status_code == 200:
                tally["unanswered" if reply.json()["missing"] else "searched"] += 1
            else:
                tally["refused" if reply.status_code < 500 else "server errors"] += 1
                tally.update(_mishaps(file[0], reply.json()["detail"]))
            if number % 250 == 249:
                settled(client)
    failed = {one.path: one.reason for one in settled(client).failed}
    visible = {one.id for one in listed(client)}
    for id, name in accepted:
        reason = failed.get(f"upload:{id}/{name}")
        tally["indexed" if id in visible else "failed" if reason else "lost"] += 1
        tally.update(_mishaps(name, reason or ""))
    tally["lost"] += len(intact - visible)
    return tally


def _mishaps(name, reason):
    signs = {
        "hung": "hangs",
        "deadline": "hangs",
        "crashed": "crashes",
        "service failed": "server errors",
    }
    found = [kind for sign, kind in signs.items() if sign in reason]
    if found:
        print(name, reason)
    return found
