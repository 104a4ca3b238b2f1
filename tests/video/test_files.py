"""Files as people really have them."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from suchlike.errors import Unreadable
from suchlike.service import Preview, Source
from suchlike_audio.features.sound import Sound
from suchlike_image.features.picture import Picture
from suchlike_video.features.footage import Footage
from suchlike_video.features.signature import Signature
from suchlike_video.service import SERVICE
from tests.video.media import (
    HEIGHT,
    WIDTH,
    difference,
    plain,
    read,
    scenery,
    shot,
    starts,
    summary,
    tones,
    write,
)

TWO_SHOTS = shot(1, 50) + shot(2, 50)
STILL = scenery(3)


@pytest.mark.parametrize(
    ("name", "codec", "sound_codec"),
    [
        ("a.mp4", "libx264", "aac"),
        ("a.mov", "libx264", "aac"),
        ("a.3gp", "libx264", None),
        ("a.mkv", "libx264", "flac"),
        ("a.webm", "libvpx", "libopus"),
        ("a.avi", "libx264", "mp3"),
        ("a.avi", "mpeg4", "mp3"),
        ("a.ts", "libx264", "aac"),
        ("a.mpg", "mpeg2video", "mp2"),
        ("a.wmv", "wmv2", None),
        ("a.flv", "flv", None),
        ("a.h264", "libx264", None),
    ],
)
def test_formats_give_the_same_shots(tmp_path, name, codec, sound_codec):
    sound = tones(1, 4) if sound_codec else None
    path = write(tmp_path / name, TWO_SHOTS, codec=codec, sound=sound, sound_codec=sound_codec)
    assert SERVICE.recognises(Source(path))
    assert np.ravel(summary(path).segments) == pytest.approx([0, 2, 2, 4], abs=0.13)
    assert len(read(path, Sound)) == bool(sound_codec)
    assert summary(path).metadata["format"] == path.suffix[1:].replace("mpg", "mpeg")


def test_the_content_decides_whatever_the_name(tmp_path):
    path = write(tmp_path / "a.mp4", TWO_SHOTS).rename(tmp_path / 'http:é "1%d"\n.AVI')
    assert SERVICE.recognises(Source(path))
    assert starts(path) == [0, 2]


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_rotated_video_is_turned_once(tmp_path, turns, mirrored):
    def tag(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    path = write(tmp_path / "a.mp4", [STILL] * 3, set_up=tag)
    shown = np.rot90(STILL, turns)[:, :: -1 if mirrored else 1]
    metadata = summary(path).metadata
    assert (metadata["height"], metadata["width"]) == shown.shape[:2]
    assert difference(read(path, Picture)[0].rgb, shown) < 5
    assert difference(read(path, Footage)[0].frames[0], cv2.resize(shown, (128, 72))) < 6


def test_pixels_that_are_not_square_are_stretched(tmp_path):
    def tag(stream):
        stream.cctx.sample_aspect_ratio = Fraction(2)

    path = write(tmp_path / "a.mp4", [cv2.resize(STILL, (WIDTH // 2, HEIGHT))] * 3, set_up=tag)
    assert summary(path).metadata["width"] == WIDTH
    assert difference(read(path, Picture)[0].rgb, STILL) < 7


def pq(light):
    power = (light * 203 / 1e4) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(light):
    scene = (light * 203 / 1000) ** (1 / 1.2)
    bright = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


@pytest.mark.parametrize(("code", "curve"), [(16, pq), (18, hlg), (1, lambda x: x ** (1 / 2.2))])
def test_hdr_and_wide_gamut_become_srgb(tmp_path, code, curve):
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    signal = curve((STILL / 255) ** 2.2 @ np.transpose(to_bt2020))
    frame = av.VideoFrame.from_ndarray((signal * 65535).astype(np.uint16), "rgb48le").reformat(
        format="yuv420p10le", dst_colorspace="BT2020"
    )

    def tag(stream):
        codec = stream.cctx
        codec.pix_fmt, codec.colorspace, codec.color_primaries = "yuv420p10le", 9, 9
        codec.color_trc = code

    path = write(tmp_path / "a.mp4", [frame], set_up=tag)
    unconverted = difference(frame.to_ndarray(format="rgb24"), STILL)
    assert difference(read(path, Picture)[0].rgb, STILL) < min(9, unconverted)


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    times = np.concatenate([np.arange(50) * 0.1, 5 + np.arange(50) * 0.02])
    assert starts(write(tmp_path / "a.mkv", TWO_SHOTS, times=times)) == [0, 5]


@pytest.mark.parametrize("name", ["a.ts", "a.mkv", "a.mp4"])
def test_times_count_from_the_first_timestamp(tmp_path, name):
    times = 100 + np.arange(100) / 25
    path = write(tmp_path / name, TWO_SHOTS, times=times, sound=tones(1, 2), sound_start=101)
    assert np.ravel(summary(path).segments) == pytest.approx([0, 2, 2, 4], abs=0.05)
    assert read(path, Sound)[0].start == pytest.approx(1, abs=0.05)


def test_recordings_joined_end_to_end_play_on(tmp_path):
    parts = [write(tmp_path / f"{n}.ts", shot(n, 50)).read_bytes() for n in range(3)]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert np.ravel(summary(path).segments) == pytest.approx([0, 2, 2, 4, 4, 6], abs=0.05)


def test_a_change_of_size_in_mid_stream(tmp_path):
    halved = [cv2.resize(frame, (96, 54)) for frame in TWO_SHOTS[50:]]
    parts = [write(tmp_path / "a.ts", frames).read_bytes() for frames in (TWO_SHOTS[:50], halved)]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(parts))
    assert starts(path) == pytest.approx([0, 2], abs=0.05)


@pytest.mark.parametrize("frames", [TWO_SHOTS[:1], TWO_SHOTS[:12], [STILL[:2, :2]] * 3, plain(60)])
def test_a_short_tiny_or_black_video_has_one_segment_and_a_thumbnail(tmp_path, frames):
    path = write(tmp_path / "a.mp4", frames)
    assert summary(path).segments == [(0, pytest.approx(len(frames) / 25))]
    assert len(read(path, Preview)) == 1


def test_blank_frames_give_nothing_to_match(tmp_path):
    path = write(tmp_path / "a.mp4", plain(30) + plain(30, 128))
    assert not read(path, Picture)
    assert not any(len(Signature().extract(footage).times) for footage in read(path, Footage))


def test_sound_that_outlasts_the_picture_is_covered(tmp_path):
    path = write(tmp_path / "a.mp4", [STILL], sound=tones(1, 5))
    assert summary(path).segments == [(0, pytest.approx(5, abs=0.05))]


def test_an_avi_whose_sound_starts_in_mid_frame(tmp_path):
    whole = write(
        tmp_path / "a.avi", TWO_SHOTS, codec="mpeg4", sound=tones(1, 4), sound_codec="mp3"
    )
    with av.open(whole) as container:
        first = next(container.demux(audio=0))
        content = whole.read_bytes().replace(bytes(first), bytes(first)[57:] + bytes(first)[:57], 1)
    (path := tmp_path / "b.avi").write_bytes(content)
    assert starts(path) == [0, pytest.approx(2, abs=0.05)]
    assert read(path, Sound)[0].duration == pytest.approx(4, abs=0.2)


def test_an_mp4_with_sound_alone_is_not_video(tmp_path):
    with av.open(path := tmp_path / "a.mp4", "w") as container:
        track = container.add_stream("aac", 48_000)
        samples = av.AudioFrame.from_ndarray(tones(1, 1)[None], "flt", "mono")
        samples.sample_rate = 48_000
        container.mux([*track.encode(samples), *track.encode(None)])
    assert not SERVICE.recognises(Source(path))


def test_a_colour_matrix_that_ffmpeg_cannot_convert_still_gives_a_picture(tmp_path):
    def tag(stream):
        stream.cctx.colorspace = 8  # YCgCo

    frame = av.VideoFrame.from_ndarray(STILL).reformat(format="yuv420p")
    assert (
        difference(read(write(tmp_path / "a.mp4", [frame], set_up=tag), Picture)[0].rgb, STILL) < 9
    )


def test_cover_art_is_not_video(tmp_path):
    def as_cover(stream):
        stream.cctx.pix_fmt, stream.disposition = "rgb24", av.stream.Disposition.attached_pic

    covered = write(tmp_path / "a.mp4", [STILL], codec="png", sound=tones(1, 1), set_up=as_cover)
    assert not SERVICE.recognises(Source(covered))
    with pytest.raises(Unreadable, match="no moving picture"):
        summary(covered)


def test_an_avif_picture_is_not_video(tmp_path):
    Image.fromarray(STILL).save(path := tmp_path / "a.avif")
    assert not SERVICE.recognises(Source(path))


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "mpeg4")])
def test_damaged_packets_are_skipped(tmp_path, name, codec):
    path = write(tmp_path / name, TWO_SHOTS, codec=codec, sound=tones(1, 4), sound_codec="mp3")
    content = bytearray(path.read_bytes())
    with av.open(path) as container:
        packets = [
            (packet.pos, packet.size)
            for packet in container.demux()
            if packet.size and not (packet.is_keyframe and packet.stream.type == "video")
        ]
    for position, size in packets[20::37]:
        content[position : position + min(size, 40)] = b"\xff" * min(size, 40)
    path.write_bytes(content)
    assert summary(path).metadata["duration"] == pytest.approx(4, abs=0.1)
    assert pytest.approx(2, abs=0.1) in starts(path)
    assert read(path, Sound)[0].duration == pytest.approx(4, abs=0.3)


@pytest.mark.parametrize(
    ("name", "options", "reason"),
    [
        ("a.mp4", {}, "damaged or incomplete"),
        ("a.mp4", {"movflags": "faststart"}, "truncated"),
        ("a.mkv", {}, "truncated"),
        ("a.avi", {}, "truncated"),
    ],
)
def test_a_truncated_file_fails_with_a_reason(tmp_path, name, options, reason):
    path = write(tmp_path / name, TWO_SHOTS, codec="mpeg4", options=options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(Unreadable, match=reason):
        summary(path)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\nreal.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_empty_files_and_playlists_are_refused(tmp_path, text):
    write(tmp_path / "real.ts", TWO_SHOTS[:5])
    (path := tmp_path / "list.m3u8").write_text(text)
    with pytest.raises(Unreadable):
        summary(path)
