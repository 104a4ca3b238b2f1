"""A stand-in for AWS Lambda, which runs the functions of infra/lambda.yaml in the real runtime.

Like Lambda it gives each concurrent call a process of its own, freezes that process after its
reply, refuses bodies past 6 MB, and answers 502 for a crash.
"""

import base64
import json
import os
import queue
import re
import signal
import threading
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

import yaml

from tests import servers
from tests.deploy.compose import ROOT, in_this_environment, outside_environment
from tests.support import launched

MOST_BYTES = 6_291_456
TOKEN = "users-token"


class _Loader(yaml.SafeLoader):
    pass


_Loader.add_constructor("!Sub", lambda _, node: node.value)
for tag in ("!Ref", "!GetAtt"):
    _Loader.add_constructor(tag, lambda _, node: f"${{{node.value}}}")
TEMPLATE = yaml.load((ROOT / "infra/lambda.yaml").read_text(), _Loader)
COMMON = TEMPLATE["Globals"]["Function"]


class _Sandbox:
    """One process, and the runtime API that it polls."""

    def __init__(self, exits, command, environment, log):
        self._events, self._replies = queue.Queue(), queue.Queue()
        self._reply, self._started = None, time.perf_counter()
        self.first_answer = None
        """Seconds from its start."""
        address = exits.enter_context(servers.handling(self._runtime_api))
        environment = environment | {"AWS_LAMBDA_RUNTIME_API": address}
        self.process = exits.enter_context(launched(command, log, signal.SIGKILL, env=environment))

    def invoke(self, event):
        """The reply as JSON, or None if the function failed."""
        self.process.send_signal(signal.SIGCONT)
        self._events.put(event)
        while self.process.poll() is None:
            with suppress(queue.Empty):
                reply = self._replies.get(timeout=0.1)
                self.first_answer = self.first_answer or time.perf_counter() - self._started
                self.process.send_signal(signal.SIGSTOP)
                return reply
        return None

    def _runtime_api(self, method, target, headers, body):
        if method == "POST":
            fits = target.endswith("/response") and len(body) <= MOST_BYTES
            self._reply = [body if fits else None]
            return 202, {}, b"{}"
        if self._reply:
            self._replies.put(self._reply.pop())
        event = self._events.get()
        context = {
            "Lambda-Runtime-Aws-Request-Id": uuid.uuid4(),
            "Lambda-Runtime-Deadline-Ms": int((time.time() + COMMON["Timeout"]) * 1000),
            "Lambda-Runtime-Invoked-Function-Arn": "function",
            "Content-Type": "application/json",
        }
        return 200, context, event


class Function:
    def __init__(self, exits, command, environment, scratch):
        self._exits, self._command, self._scratch = exits, command, scratch
        self.environment, self.sandboxes = environment, []
        self._idle, self._starting = [], threading.Lock()
        self.url = f"http://{exits.enter_context(servers.handling(self._function_url))}"

    def invoke(self, event):
        with self._starting:
            sandbox = self._idle.pop() if self._idle else self._cold_start()
        reply = sandbox.invoke(json.dumps(event).encode())
        if sandbox.process.poll() is None:
            self._idle.append(sandbox)
        return reply

    def cool(self):
        """The next call is a cold start."""
        while self._idle:
            self._idle.pop().process.kill()

    def said(self):
        return "".join(sandbox.process.said() for sandbox in self.sandboxes)

    def _cold_start(self):
        own = self._scratch / uuid.uuid4().hex
        environment = self.environment | {"SUCHLIKE_LIBRARY": str(own)}
        self.sandboxes.append(_Sandbox(self._exits, self._command, environment, f"{own}.log"))
        return self.sandboxes[-1]

    def _function_url(self, method, target, headers, body):
        _, _, path, query, _ = urlsplit(target)
        event = {
            "version": "2.0",
            "rawPath": path,
            "rawQueryString": query,
            "headers": {name.lower(): value for name, value in headers.items()},
            "requestContext": {"http": {"method": method, "path": path, "sourceIp": "127.0.0.1"}},
            "body": base64.b64encode(body).decode(),
            "isBase64Encoded": True,
        }
        if len(event["body"]) > MOST_BYTES:
            return 413, {}, b""
        if (reply := self.invoke(event)) is None:
            return 502, {}, b"Internal Server Error"
        reply = json.loads(reply)
        content = reply.get("body", "")
        content = base64.b64decode(content) if reply.get("isBase64Encoded") else content.encode()
        return reply["statusCode"], reply.get("headers", {}), content


def parameters(database, store):
    return {
        "Token": TOKEN,
        "ServiceToken": "gateways-token",
        "DatabaseUrl": database,
        "QdrantUrl": store["SUCHLIKE_QDRANT_URL"],
        "QdrantApiKey": store["SUCHLIKE_QDRANT_API_KEY"],
        "Extractions": "1",
    }


@contextmanager
def functions(scratch, given, bucket, image=in_this_environment):
    """The template's functions by name. `bucket` stands for what AWS itself would provide."""

    def filled(text):
        return re.sub(r"\$\{(.+?)}", lambda name: values[name[1]], text)

    values, made = {"Blobs": servers.BUCKET, **given}, {}
    resources = [(n, r) for n, r in TEMPLATE["Resources"].items() if r["Type"].endswith("Function")]
    with ExitStack() as exits:
        for name, resource in reversed(resources):  # The gateway's need the services' addresses.
            properties = resource["Properties"]
            entry, variables = image(resource["Metadata"]["DockerBuildArgs"]["GROUP"])
            declared = COMMON["Environment"]["Variables"] | properties["Environment"]["Variables"]
            environment = outside_environment() | variables | bucket
            environment |= {"SUCHLIKE_CONFIG": os.devnull}
            environment |= {key: filled(value) for key, value in declared.items()}
            command = [*entry, *properties["ImageConfig"]["Command"]]
            made[name] = Function(exits, command, environment, scratch)
            values[f"{name}Url.FunctionUrl"] = f"{made[name].url}/"
        yield made
