"""A file that is extracted in parts gives what it gives whole."""

import os

import numpy as np
import pytest

from suchlike import messages
from suchlike.feature_files import FeatureFile
from suchlike.previews import Previews
from suchlike.runtime import Runtime
from suchlike.service import Checkpoint, Source
from suchlike.settings import Settings
from suchlike_audio.features import sound
from suchlike_video import movie
from suchlike_video.features.footage import Footage
from suchlike_video.service import SERVICE
from tests.video.media import RATE, shot, tones, write

SHOTS = [90, 330, 40, 120]
FEATURES = ("signature", "fingerprint")


@pytest.fixture(scope="module", params=["mp4", "ts"])
def film(request, tmp_path_factory):
    def frequent_keyframes(stream):
        stream.cctx.gop_size = RATE

    frames = [frame for seed, count in enumerate(SHOTS) for frame in shot(seed, count)]
    path = tmp_path_factory.mktemp("film") / f"film.{request.param}"
    interleaved = {"container_options": {"max_interleave_delta": "0"}}
    music = tones(1, sum(SHOTS) / RATE)
    return write(path, frames, sound=music, set_up=frequent_keyframes, **interleaved)


def extracted(path, library, part_seconds):
    runtime = Runtime(SERVICE, Settings(library=library, part_seconds=part_seconds))
    versions = {name: str(runtime.declared[name].version) for name in FEATURES}
    request, parts = messages.Extract(1, messages.MediaRef(os.fsencode(path)), versions, True), 1
    while not (reply := runtime.handle(request)).finished:
        parts += 1
    assert not list(runtime.blobs.keys("scratch/"))
    return reply, FeatureFile(runtime.blobs, 1), list(Previews(runtime.blobs, 1)), parts


def test_a_film_keeps_its_shots_sound_and_previews(film, tmp_path, monkeypatch):
    monkeypatch.setattr(sound, "BLOCK_SECONDS", 10)
    monkeypatch.setattr(sound, "TAIL_SECONDS", 2)
    whole, whole_file, whole_previews, _ = extracted(film, tmp_path / "whole", None)
    split, split_file, split_previews, parts = extracted(film, tmp_path / "split", 1e-9)
    assert parts > len(SHOTS) == len(whole.segments)
    assert (split.segments, split.metadata) == (whole.segments, whole.metadata)
    assert split_previews[0] == whole_previews[0]
    one, other = (file.feature("fingerprint").rows() for file in (whole_file, split_file))
    assert np.array_equal(one.values, other.values)
    # Within a long shot the takes may be cut elsewhere, but they leave no gap.
    one, other = (file.feature("signature").rows().times for file in (whole_file, split_file))
    assert np.diff(other).max() <= np.diff(one).max() + 1 / RATE


def test_a_resumed_film_gives_each_frame_once_and_decodes_only_the_rest(film, monkeypatch):
    items = list(SERVICE.decode(Source(film), frozenset()))
    pause = [place for place, item in enumerate(items) if isinstance(item, Checkpoint)][-2]
    play, decoded = movie.Movie.play, []

    def counting(self, *arguments):
        for time, item in play(self, *arguments):
            decoded.append(hasattr(item, "pict_type"))
            yield time, item

    monkeypatch.setattr(movie.Movie, "play", counting)
    rest = list(SERVICE.resume(Source(film), frozenset(), items[pause].state))

    def times(stream):
        return [time for item in stream if isinstance(item, Footage) for time in item.times]

    assert times(rest) == times(items[pause:])
    assert 0 < sum(decoded) < 0.6 * sum(SHOTS)
