import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suchlike.errors import TooLarge
from suchlike.vectors import join
from suchlike_audio.features import CATEGORIES, sound
from suchlike_audio.features.sound import RATE, Sound, SoundBlocks, query_sound
from tests.audio.media import frame_of, music, resampled

FEATURES = {feature.name: feature for category in CATEGORIES for feature in category.features}


def blocks_of(frames, start=0.0):
    blocks = SoundBlocks(start)
    return [*(block for frame in frames for block in blocks.feed(frame)), *blocks.finish()]


def frames_of(samples, rate=RATE, size=4000, pts=0):
    firsts = range(0, len(samples), size)
    return [frame_of(samples[first : first + size], rate, pts=pts + first) for first in firsts]


@pytest.fixture(scope="module")
def medley():
    return resampled(np.concatenate([music(seed) for seed in range(4)]), RATE)


@pytest.mark.parametrize("name", FEATURES)
def test_blocks_give_the_rows_that_the_whole_would(medley, name, monkeypatch):
    monkeypatch.setattr(sound, "BLOCK_SECONDS", 30)
    blocks, feature = blocks_of(frames_of(medley), start=2.5), FEATURES[name]
    assert len(blocks) == 3
    parts, whole = join([*map(feature.extract, blocks)]), feature.extract(Sound(medley, 2.5))
    np.testing.assert_allclose(parts.times, whole.times)
    for kind, rows in whole.evidence.items():
        np.testing.assert_allclose(parts.evidence[kind].times, rows.times)
    difference = np.abs(parts.values.astype(float) - whole.values).mean()
    assert difference < 0.05 * whole.values.std()


@settings(max_examples=12, derandomize=True, deadline=None)
@given(
    st.integers(1, 3 * RATE) | st.integers(1, 1100),
    st.sampled_from([np.zeros, np.ones, lambda n: np.eye(1, n, n // 2)[0], np.hanning]),
    st.sampled_from([0, 0.4, 3.0]),
)
def test_any_scrap_of_sound_gives_valid_rows_or_none(length, shape, pitch):
    scrap = Sound((shape(length) * np.cos(pitch * np.arange(length))).astype(np.float32))
    for feature in FEATURES.values():
        if rows := feature.extract(scrap):
            assert len(feature.space.conform(rows.values)) == len(rows.times)
            assert scrap.samples.any() or not len(rows.times)
        if "audio" in feature.terms and (described := feature.describe(scrap, "audio")):
            assert np.isfinite(described.values).all()


def test_every_feature_steps_aside_for_a_query_without_frames():
    asked = [feature for feature in FEATURES.values() if "video" in feature.terms]
    assert not any(feature.describe(query_sound([]), "video") for feature in asked)


def test_a_change_of_rate_and_layout_keeps_the_time():
    stereo = [frame_of(np.ones((2, 48_000)), 48_000, "stereo")]
    (block,) = blocks_of([*frames_of(np.ones(16_000), 8000), *stereo])
    assert block.duration == pytest.approx(3, abs=0.01)


@pytest.mark.parametrize(("jump", "duration"), [(5, 13), (0.05, 8), (-3, 8), (90_000, 8)])
def test_a_hole_in_the_timestamps_is_silence_but_a_new_clock_is_not(jump, duration):
    tone = np.sin(np.arange(4 * RATE))
    (block,) = blocks_of([*frames_of(tone), *frames_of(tone, pts=int((4 + jump) * RATE))])
    assert block.duration == pytest.approx(duration, abs=0.01)
    assert np.abs(block.samples[int(3.5 * RATE) : 4 * RATE]).mean() > 0.5
    assert np.abs(block.samples[-4 * RATE :]).mean() > 0.6


def test_samples_that_are_not_numbers_become_silence():
    samples = np.sin(np.arange(RATE))
    samples[[100, 200, 300]] = np.nan, np.inf, 1e30
    assert np.abs(blocks_of(frames_of(samples))[0].samples).max() < 2


def test_a_recording_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(sound, "MAX_HOURS", 0.001)
    with pytest.raises(TooLarge, match="longer than"):
        blocks_of(frames_of(np.ones(10 * RATE)))
