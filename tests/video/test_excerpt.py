import av
import numpy as np
import pytest

from suchlike.errors import BadRequest, TooLarge
from suchlike.service import Source
from suchlike_audio.features.sound import RATE, Sound
from suchlike_image.features.picture import Picture
from suchlike_video.service import SERVICE
from tests.video.media import SOUND_RATE, difference, read, shot, summary, tones, write

FRAMES = shot(1, 100) + shot(2, 50)


def cut(path, start, end):
    excerpt = SERVICE.excerpt(Source(path), start, end)
    assert excerpt.content_type == "video/mp4"
    (target := path.with_name("excerpt.mp4")).write_bytes(excerpt.content)
    return target


@pytest.mark.parametrize(
    ("name", "codec", "sound_codec"),
    [("a.avi", "mpeg4", "mp3"), ("a.ts", "libx264", "mp2"), ("a.mkv", "ffv1", "flac")],
)
def test_an_excerpt_plays_the_span_in_step_with_its_sound(tmp_path, name, codec, sound_codec):
    sound = np.concatenate([np.zeros(4 * SOUND_RATE, np.float32), tones(1, 2)])
    path = write(tmp_path / name, FRAMES, codec=codec, sound=sound, sound_codec=sound_codec)
    excerpt = cut(path, 3, 5.5)
    with av.open(excerpt) as container:
        assert [stream.codec_context.name for stream in container.streams] == ["h264", "aac"]
        assert container.streams.video[0].cctx.pix_fmt == "yuv420p"
    assert excerpt.read_bytes().index(b"moov") < excerpt.read_bytes().index(b"mdat")
    assert np.ravel(summary(excerpt).segments) == pytest.approx([0, 1, 1, 2.5], abs=0.07)
    (heard,) = read(excerpt, Sound)
    onset = heard.start + np.argmax(np.abs(heard.samples) > 0.05) / RATE
    assert onset == pytest.approx(1, abs=0.07)


def test_an_excerpt_is_upright_and_holds_a_frame_that_stands(tmp_path):
    def tag(stream):
        stream.set_display_rotation(90)

    path = write(tmp_path / "a.mp4", FRAMES[:3], times=[0, 200, 201], set_up=tag)
    excerpt = cut(path, 50, 53)
    assert difference(read(excerpt, Picture)[0].rgb, np.rot90(FRAMES[0])) < 7
    assert summary(excerpt).metadata["duration"] > 2.9
    with pytest.raises(TooLarge, match="at most"):
        cut(path, 0, 200)


@pytest.mark.parametrize("name", ["a.mp4", "a.ts", "a.h264"])
def test_an_excerpt_stops_at_the_end_and_cannot_start_after_it(tmp_path, name):
    path = write(tmp_path / name, FRAMES)
    assert summary(cut(path, 5, 60)).metadata["duration"] == pytest.approx(1, abs=0.1)
    for start, end in ((7, 9), (2, 1)):
        with pytest.raises(BadRequest):
            cut(path, start, end)
