import os

from suchlike import messages
from suchlike.runtime import Runtime
from suchlike.settings import Settings
from suchlike.vectors import objects_of
from suchlike_video.features import signature
from suchlike_video.service import SERVICE
from tests.video.media import shot, write

VERSIONS = {"signature": str(signature.Signature.version)}


def test_every_copy_is_found_though_each_fills_a_lookup(tmp_path, monkeypatch):
    monkeypatch.setattr(signature, "NEIGHBOURS", 1)
    runtime = Runtime(SERVICE, Settings(library=tmp_path / "library"))
    copied, other = (
        messages.MediaRef(os.fsencode(write(tmp_path / f"{seed}.mp4", shot(seed, 30))))
        for seed in (1, 2)
    )
    for number, media in enumerate([copied, other, copied, copied]):
        runtime.handle(messages.Extract(number, media, VERSIONS, fresh=True))
        runtime.handle(messages.Store({number: VERSIONS}))
    described = runtime.handle(messages.Describe("video", VERSIONS, copied)).features
    reply = runtime.handle(messages.Match([messages.MatchTerm(described)], VERSIONS, 10))
    runtime.store.close()
    found = reply.terms[0]["signature"]
    assert set(objects_of(found.segments[found.verified])) == {0, 2, 3}
