import asyncio
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import psutil

from suchlike import Client
from suchlike.settings import Settings
from suchlike_gateway.cli.demo import write_samples
from tests import servers
from tests.deploy import aws_lambda
from tests.deploy.compose import MEDIA, ROOT, SECRETS, composed
from tests.deploy.qdrant import qdrant
from tests.support import eventually, settled

GROUPS = ["gateway", *MEDIA]
PREFIX = "/opt/suchlike"
DOWNLOAD_CACHES = {
    variable: os.environ.get(variable, str(Path.home() / ".cache" / name))
    for variable, name in {"UV_CACHE_DIR": "uv", "HF_HOME": "huggingface"}.items()
}
"""The machine's own, in place of the build stage's."""


def stages():
    """The Dockerfile's instructions, as a list of (keyword, arguments) for each stage."""
    text = (ROOT / "infra/Dockerfile").read_text().replace("\\\n", "")
    return [re.findall(r"^([A-Z]+) (.*)", stage, re.M) for stage in text.split("\nFROM ")[1:]]


def variables_of(stage, prefix):
    words = (word for keyword, text in stage if keyword == "ENV" for word in shlex.split(text))
    pairs = (word.replace(PREFIX, str(prefix)).split("=", 1) for word in words)
    return {name: os.path.expandvars(value) for name, value in pairs}


@cache
def built(images, group, fresh):
    """Runs the build stage into a kept folder, and returns what `in_this_environment` does."""
    prefix, (base, build, _) = images / group, stages()
    if fresh:
        shutil.rmtree(prefix, ignore_errors=True)
    variables = variables_of(base, prefix)
    building = os.environ | variables | variables_of(build, prefix) | {"GROUP": group}
    building |= DOWNLOAD_CACHES
    building["PATH"] += os.pathsep + str(Path(sys.executable).parent)  # For uv.
    if prefix.exists():
        subprocess.run(["uv", "pip", "uninstall", "-q", "suchlike"], env=building, check=True)
    for keyword, text in build:
        if keyword == "RUN" and not text.startswith("/usr/local/bin/pip"):
            step = text.replace(PREFIX, str(prefix))
            subprocess.run(step, shell=True, cwd=ROOT, env=building, check=True)
    return ["sh", prefix / "entrypoint.sh"], variables


def image_of(bench, scratch, group):
    entry, variables = built(bench.cache / "images", group, bench.fresh)
    # With no hub to fall back on, a model must come from the image.
    own = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=scratch), "HF_HOME": str(scratch / "no-hub")}
    return entry, variables | own | {"HF_HUB_OFFLINE": "1"}


def samples(bench):
    """The demo's files, and for each medium the one that serves as a query."""

    def write(folder):
        with tempfile.TemporaryDirectory() as unused:
            asyncio.run(write_samples(Settings(library=Path(unused)), folder))

    folder = bench.made("deployment-samples", write)
    by_size = {name: sorted((folder / name).iterdir(), key=os.path.getsize) for name in MEDIA}
    media = {name: [p for p in paths if p.suffix != ".srt"] for name, paths in by_size.items()}
    return folder, {name: paths[len(paths) // 2] for name, paths in media.items()}


def megabytes(folder):
    return round(sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6)


def peak_megabytes(pid):
    family = [(parent := psutil.Process(pid)), *parent.children(recursive=True)]
    statuses = "".join(Path(f"/proc/{one.pid}/status").read_text() for one in family)
    return round(sum(map(int, re.findall(r"VmHWM:\s*(\d+)", statuses))) * 1024 / 1e6)


def compiled(folder):
    return {path.name for path in folder.rglob("*.nbc")}


def containers(bench):
    """Containers

    The Dockerfile's build steps make a fresh environment for each dependency group. The commands
    of `compose.yaml` then start in those, index the demo's files, and find one of each medium.
    They must compile nothing, and write nothing into the image. Memory is that of all a
    container's processes after this, with one extraction worker.
    """
    folder, queries = samples(bench)
    with tempfile.TemporaryDirectory() as scratch:
        image = partial(image_of, bench, Path(scratch))
        for group in GROUPS:
            image(group)
        started = time.time()
        with composed(Path(scratch), folder, {}, image) as stack:
            services, (gateway,) = stack.up(*MEDIA), stack.up("gateway")
            running = dict(zip(GROUPS, [gateway, *services], strict=True))
            with Client(gateway.url, SECRETS["SUCHLIKE_TOKEN"]) as client:
                status = settled(client)
                assert (status.failed, status.postponed) == ([], [])
                for query in queries.values():
                    assert query.name in [hit.name for hit in client.search(query, limit=2).results]
                assert not client.duplicates().missing
                memory = {group: peak_megabytes(one.pid) for group, one in running.items()}
        images = bench.cache / "images"
        assert not [path for path in images.rglob("*") if path.lstat().st_mtime > started]
        assert not compiled(Path(scratch)) - compiled(images)
    bench.table(
        {
            "Image": group,
            "Packages": len(list(prefix.glob("venv/lib/*/site-packages/*.dist-info"))),
            "Packages MB": megabytes(prefix / "venv"),
            "Models and compiled code MB": megabytes(prefix / "cache")
            + megabytes(prefix / "numba"),
            "Memory MB": memory[group],
        }
        for group, prefix in ((group, images / group) for group in GROUPS)
    )


def functions(bench):
    """Cold functions

    The functions of `infra/lambda.yaml` run in awslambdaric, each in its own environment, and
    ingest one of the demo's files per medium. That file then searches its own medium, once with
    the service cold and once warm. *First answer* is from the start of the process to its first
    reply. The whole search adds loading the models and Qdrant's client, and its target is 3 s.
    The files are in the page cache, and Lambda's own time to fetch an image is not included.
    """
    _, queries = samples(bench)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bucket, database, store = map(
            stack.enter_context, (servers.s3(), servers.postgres(), qdrant("key"))
        )
        parameters = aws_lambda.parameters(database, store)
        image = partial(image_of, bench, scratch)
        made = stack.enter_context(aws_lambda.functions(scratch, parameters, bucket, image))
        client = stack.enter_context(Client(made["Api"].url, parameters["Token"]))
        for query in queries.values():
            client.upload(query)
        eventually(lambda: made["Ingest"].invoke({}) and not client.status().pending)
        rows = [_cold(client, made[name.capitalize()], name, queries[name]) for name in MEDIA]
    bench.table(rows)


def _cold(client, function, medium, query):
    def search():
        started = time.perf_counter()
        reply = client.search(query, media_types=[medium])
        assert (reply.results[0].name, reply.missing) == (query.name, []), function.said()
        return time.perf_counter() - started

    search()
    function.cool()
    cold, sandbox = search(), function.sandboxes[-1]
    cpu = sum(psutil.Process(sandbox.process.pid).cpu_times()[:4])
    return {
        "Service": medium,
        "First answer s": sandbox.first_answer,
        "Cold search s": cold,
        "Its CPU s in the function": cpu,
        "Warm search s": search(),
    }
