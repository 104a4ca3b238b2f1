"""Run while an image is built: uses a service once, so that its models and compiled code are kept.

It also fails the build if the image's dependency group lacks something.
"""

import os
import sys
import tempfile
from contextlib import suppress
from importlib.metadata import entry_points
from pathlib import Path

from suchlike import messages
from suchlike.errors import BadRequest, Unreadable
from suchlike.runtime import Runtime
from suchlike.settings import Settings
from suchlike.transports import ENTRY_POINTS


def warm(runtime: Runtime, samples: Path) -> None:
    manifest = runtime.handle(messages.GetManifest())
    versions = {name: feature.version for name, feature in manifest.features.items()}
    if unavailable := runtime.handle(messages.Prepare(versions)).unavailable:
        sys.exit(" ".join(set(unavailable.values())))
    samples.mkdir()
    runtime.handle(messages.WriteSamples(os.fsencode(samples)))
    by_format = {path.suffix: path for path in sorted(samples.iterdir())}
    for number, path in enumerate(by_format.values(), 1):
        media = messages.MediaRef(os.fsencode(path), os.fsencode(samples))
        if not runtime.handle(messages.Identify(media)).recognised:
            continue
        runtime.handle(messages.Extract(number, media, versions, fresh=True))
        runtime.handle(messages.Store({number: versions}))
        for term in manifest.terms:
            asked = {n: v for n, v in versions.items() if term in manifest.features[n].terms}
            line = [[(0.1, 0.5), (0.9, 0.5)]]
            with suppress(BadRequest, Unreadable):  # Not every sample suits every type of term.
                reply = runtime.handle(messages.Describe(term, asked, media, "a chair", line))
                runtime.handle(messages.Match([messages.MatchTerm(reply.features)], asked, 10))
    runtime.store.close()


for entry_point in entry_points(group=ENTRY_POINTS, name=sys.argv[1]):
    with tempfile.TemporaryDirectory() as folder:
        warm(Runtime(entry_point.load(), Settings(library=Path(folder))), Path(folder, "samples"))
