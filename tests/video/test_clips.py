"""Large clips as queries, of which only a part is decoded."""

import os

import av
import numpy as np
import pytest

from suchlike import messages
from suchlike.runtime import Runtime
from suchlike.settings import Settings
from suchlike.vectors import positions_of
from suchlike_video import clips
from suchlike_video.service import SERVICE
from tests.video.media import RATE, difference, plain, shot, tones, write

FILM = shot(1, 75) + shot(2, 60, pan=2) + shot(3, 10) + shot(4, 80)
"""The third shot is too short to hold one of a clip's keyframes."""
CLIP = FILM[25:]
EVEN_KEYFRAMES = {
    "libx264": {"x264-params": "scenecut=0"},
    "libx265": {"x265-params": "scenecut=0:pools=none:log-level=error", "preset": "ultrafast"},
}


@pytest.fixture(autouse=True)
def _every_clip_is_large(monkeypatch):
    monkeypatch.setattr(clips, "LARGE_PIXELS", 0)


def recorded(path, frames=CLIP, keyframe_every=RATE, **options):
    def set_up(stream):
        stream.cctx.gop_size = keyframe_every
        stream.cctx.options |= EVEN_KEYFRAMES.get(stream.cctx.name, {})

    return write(path, frames, set_up=set_up, **options)


def ask(runtime, path, *names):
    versions = {name: str(runtime.declared[name].version) for name in names}
    media = messages.MediaRef(os.fsencode(path))
    return versions, media, runtime.handle(messages.Describe("video", versions, media)).features


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp4", "libx264"), ("a.mov", "libx265"), ("a.ts", "libx264"), ("a.avi", "mpeg4")],
)
def test_skimmed_frames_have_the_times_at_which_they_are_shown(tmp_path, name, codec):
    footage = clips.skimmed_clip(recorded(tmp_path / name, codec=codec)).footage
    assert 5 <= len(footage.times) <= 12
    whole = clips.played_clip(recorded(tmp_path / "whole.avi", codec="mpeg4")).footage
    for time, frame in zip(footage.times, footage.frames, strict=True):
        assert np.argmin([difference(frame, other) for other in whole.frames]) == round(time * RATE)


def test_a_skimmed_clip_keeps_all_its_sound(tmp_path):
    (sound,) = clips.skimmed_clip(recorded(tmp_path / "a.mp4", sound=tones(1, 8))).sounds
    assert sound.duration == pytest.approx(8, abs=0.1)


def found_in_film(tmp_path, clip):
    runtime = Runtime(SERVICE, Settings(library=tmp_path / "library"))
    versions, film, _ = ask(runtime, write(tmp_path / "film.mp4", FILM), "signature")
    runtime.handle(messages.Extract(0, film, versions, fresh=True))
    runtime.handle(messages.Store({0: versions}))
    term = messages.MatchTerm(ask(runtime, clip, "signature")[2])
    found = runtime.handle(messages.Match([term], versions, 10)).terms[0]["signature"]
    runtime.store.close()
    return found


@pytest.mark.parametrize(("frames", "verified"), [(3, False), (55, True)])
def test_one_keyframe_does_not_verify_a_long_clip(tmp_path, frames, verified):
    other = shot(9, 1) * 14 * RATE
    spliced = other + FILM[:frames] + other[frames:]
    clip = recorded(tmp_path / "clip.mp4", spliced, keyframe_every=2 * RATE)
    assert clips.skimmed_clip(clip)
    assert found_in_film(tmp_path, clip).verified.any() == verified


@pytest.mark.parametrize("keyframe_every", [RATE, 250], ids=["skimmed", "played"])
def test_a_large_clip_finds_every_shot_that_it_covers(tmp_path, keyframe_every):
    clip = recorded(tmp_path / "clip.mp4", keyframe_every=keyframe_every)
    assert bool(clips.skimmed_clip(clip)) == (keyframe_every == RATE)
    found = found_in_film(tmp_path, clip)
    shots = positions_of(found.segments[found.verified]).tolist()
    assert (shots[0], sorted(shots)) == (0, [0, 1, 2, 3])
    assert found.scores[0] > found.scores[1]
    assert found.at == pytest.approx(1, abs=0.1)


def test_motion_is_read_from_the_frames_between(tmp_path, monkeypatch):
    runtime = Runtime(SERVICE, Settings(library=tmp_path / "library"))
    clip = recorded(tmp_path / "clip.mp4", shot(1, 150, pan=2))
    assert clips.skimmed_clip(clip)
    large = ask(runtime, clip, "background_motion")[2]["background_motion"].values
    monkeypatch.setattr(clips, "LARGE_PIXELS", np.inf)
    small = ask(runtime, clip, "background_motion")[2]["background_motion"].values
    assert large == pytest.approx(small, abs=0.02)


def test_keyframes_that_are_blank_or_damaged_do_not_stand_for_a_clip(tmp_path):
    blinking = [frame if number % RATE else plain(1)[0] for number, frame in enumerate(CLIP)]
    assert not clips.skimmed_clip(recorded(tmp_path / "blinking.mp4", blinking))

    content = bytearray((path := recorded(tmp_path / "damaged.mp4")).read_bytes())
    with av.open(path) as container:
        for packet in container.demux():
            if packet.is_keyframe and packet.pts:
                content[packet.pos : packet.pos + 8] = b"\xff" * 8
    path.write_bytes(content)
    assert not clips.skimmed_clip(path)
    assert clips.played_clip(path).pictures
