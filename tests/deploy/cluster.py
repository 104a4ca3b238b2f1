"""The toy service on NATS, PostgreSQL and a bucket, in processes that can be killed one by one."""

import threading
import time
from contextlib import ExitStack, contextmanager

from suchlike import Client
from tests import servers
from tests.support import announced, eventually, settled


class Cluster:
    """One toy service that owns the store, and gateways and workers as a test adds them."""

    def __init__(self, exits, toys):
        self.toys, self._exits = toys, exits
        self._nats_place = servers.free_port(), toys.library.with_name("jetstream")
        self.nats = exits.enter_context(ExitStack())
        toys.environment |= exits.enter_context(servers.s3()) | {
            "SUCHLIKE_DATABASE_URL": exits.enter_context(servers.postgres()),
            "SUCHLIKE_NATS_URL": self.start_nats(),
        }
        self.owner = self.service()
        self.gateways = [self.start_gateway(), self.start_gateway()]
        self.client = self.connect(0)

    def start_nats(self):
        return self.nats.enter_context(servers.nats(*self._nats_place))

    def service(self, *options):
        process = self._exits.enter_context(self.toys.started("service", "toy", *options))
        announced(process, "(listening on NATS)")
        return process

    def start_gateway(self):
        own = self.toys.library.with_name(f"gateway-{servers.free_port()}")
        started = self.toys.started("gateway", "--port", 0, "--library", own)
        gateway = self._exits.enter_context(started)
        gateway.library = own
        return gateway

    def replace_gateway(self):
        """The first one, once it has ended. `client` goes to the new one."""
        self.gateways[0] = self.start_gateway()
        self.client = self.connect(0)

    def connect(self, position):
        return self._exits.enter_context(Client(url_of(self.gateways[position])))

    def begin(self, name, *words):
        """Uploads a file, and returns when a worker is in the middle of it."""
        self.toys.extracted()
        upload = self.client.upload(self.toys.write(name, *words))
        eventually(self.toys.log.exists)
        return upload

    def finish(self):
        """Lets the waiting files go on. Each object must then have each of its points once."""
        self.toys.go.touch()
        status = settled(self.client)
        self.toys.go.unlink()
        assert self.client.check().problems == []
        return status

    def best(self, number):
        reply = self.client.search(text=str(number), categories={"value": 1})
        return not reply.missing and reply.results[0].name


def url_of(process):
    return announced(process, r"at (http://\S+)\.[ \"]")


@contextmanager
def queried_meanwhile(client):
    """No search may fail. Yields a list of each one's time, and whether it was complete."""
    done, errors, answers = threading.Event(), [], []

    def search():
        while not done.wait(0.5):
            try:
                is_complete = not client.search(text="1").missing
                answers.append((time.monotonic(), is_complete))
            except Exception as error:
                errors.append(error)

    (thread := threading.Thread(target=search)).start()
    try:
        yield answers
    finally:
        done.set()
        thread.join()
    assert not errors
