from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suchlike.service import Preview
from suchlike_image.features.picture import Picture
from suchlike_video.shots import cutter
from suchlike_video.shots.frames import Frame
from suchlike_video.shots.thumbnails import contrast
from tests.video.media import RATE, WIDTH, mixed, plain, read, shot, starts, write

OLD, NEW = shot(1, 60), shot(2, 60)
COLUMNS = np.arange(WIDTH)[:, None]
TRANSITIONS = {
    "dissolve": mixed(OLD[40:], NEW[:20]),
    "fade": mixed(OLD[40:48], plain(8)) + plain(4) + mixed(plain(8), NEW[12:20]),
    "fade through white": mixed(OLD[40:50], plain(10, 255)) + mixed(plain(10, 255), NEW[10:20]),
    "wipe": [np.where(n * WIDTH / 20 > COLUMNS, NEW[n], OLD[40 + n]) for n in range(20)],
}


def cut_into_takes(frames, rate=RATE):
    thumbnails = [cv2.resize(frame, (64, 36), interpolation=cv2.INTER_AREA) for frame in frames]
    stream = [Frame(n / rate, t, t, contrast(t)) for n, t in enumerate(thumbnails)]
    cutting = cutter.Cutter()
    return [take for frame in stream for take in cutting.feed(frame)] + cutting.finish()


def boundaries(frames, rate=RATE):
    takes = cut_into_takes(frames, rate)
    return [round(take[0].time * rate) for take in takes[1:] if take[0].starts_shot]


@pytest.mark.parametrize("rate", [1, 12, 25, 60])
def test_a_cut_is_found_at_its_frame(rate):
    assert boundaries(OLD + NEW, rate) == [60]


@pytest.mark.parametrize("kind", TRANSITIONS)
def test_a_gradual_transition_is_one_boundary(kind):
    (boundary,) = boundaries(OLD[:40] + TRANSITIONS[kind] + NEW[20:])
    assert 44 <= boundary <= 56


@pytest.mark.parametrize("length", [1, 3])
@pytest.mark.parametrize("brightening", [70, 255])
def test_a_flash_is_no_boundary(length, brightening):
    flash = [cv2.convertScaleAbs(frame, beta=brightening) for frame in OLD[30 : 30 + length]]
    assert boundaries(OLD[:30] + flash + OLD[30 + length :]) == []


def test_a_fast_pan_is_no_boundary_even_with_repeated_frames():
    pan = shot(3, 60, pan=8)
    assert boundaries([pan[0]] * 20 + pan + [pan[-1]] * 20) == []
    assert boundaries([frame for frame in pan for _ in range(2)]) == []


def test_a_light_going_dim_is_no_boundary():
    assert boundaries(OLD[:30] + [frame // 2 for frame in OLD[30:]]) == []


def test_blank_frames_make_no_shot():
    assert boundaries(plain(30) + OLD + plain(100) + NEW + plain(30)) == [190]


@settings(max_examples=8, deadline=None, derandomize=True, database=None)
@given(st.lists(st.integers(8, 500), min_size=2, max_size=7))
def test_streaming_keeps_every_frame_and_every_cut(lengths):
    frames = [(OLD, NEW)[n % 2][0] for n, length in enumerate(lengths) for _ in range(length)]
    takes = cut_into_takes(frames)
    assert [frame.time for take in takes for frame in take] == [
        n / RATE for n in range(len(frames))
    ]
    assert max(map(len, takes)) <= 1.5 * cutter.TAKE_SECONDS * RATE + 1
    assert boundaries(frames) == np.cumsum(lengths)[:-1].tolist()


@pytest.mark.parametrize("offset", [-1, 0, 1])
def test_a_dissolve_at_the_edge_of_a_batch_is_found_once(offset):
    lead = cutter.BATCH - 10 + offset
    frames = [OLD[40]] * lead + TRANSITIONS["dissolve"] + [NEW[20]] * 300
    assert boundaries(frames) == [pytest.approx(lead + 10, abs=5)]


def test_a_long_shot_has_more_keyframes_only_if_it_changes(tmp_path):
    still = write(tmp_path / "still.mp4", OLD[:1] * 300)
    pan = write(tmp_path / "pan.mp4", shot(4, 300, pan=2))
    assert starts(still) == starts(pan) == [0]
    assert len(read(still, Picture)) == 1
    assert len(read(pan, Picture)) >= 3


def test_every_shot_has_a_preview_that_is_not_black(tmp_path):
    frames = plain(20) + OLD[:40] + TRANSITIONS["fade"] + NEW[20:] + shot(5, 7) + shot(6, 30)
    path = write(tmp_path / "film.mp4", frames)
    previews, edges = read(path, Preview), [*starts(path), np.inf]
    assert len(edges) == 5
    assert all(any(start <= p.time < end for p in previews) for start, end in pairwise(edges))
    assert all(Picture.from_preview(preview).rgb.mean() > 60 for preview in previews)
