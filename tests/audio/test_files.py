import io
import os

import av
import numpy as np
import pytest
from PIL import Image

from suchlike.errors import BadRequest, Unreadable
from suchlike.previews import Previews
from suchlike.service import Source
from suchlike_audio.features.containers import open_container
from suchlike_audio.features.tags import tags_of
from suchlike_audio.samples import RATE
from suchlike_audio.service import SERVICE
from tests.audio.media import Shelf, cut, music, noise, ranked, resampled, write

SONG = cut(music(1), 0, 14)
COVER = np.full((64, 64, 3), 200, np.uint8)


@pytest.fixture
def shelf(tmp_path):
    return Shelf(tmp_path, "fingerprint")


def at(rate, *gains):
    return np.outer(gains or [1], resampled(SONG, rate)), rate


def damaged(path):
    content = bytearray(path.read_bytes())
    for place in (len(content) // 8, len(content) // 5):
        content[place : place + 300] = np.random.default_rng(0).bytes(300)
    path.write_bytes(content)
    return path


FILES = {
    "8 kHz, 8 bits.wav": lambda path: write(path, *at(8000), "pcm_u8"),
    "192 kHz 5.1.wav": lambda path: write(
        path, *at(192_000, 0.5, 0.5, 1, 0, 0.2, 0.2), "pcm_s24le", "5.1"
    ),
    "centre only 7.1.wv": lambda path: write(
        path, *at(RATE, 0, 0, 1, 0, 0, 0, 0, 0), "wavpack", "7.1"
    ),
    "opposite phase.flac": lambda path: write(path, *at(44_100, 1, -1), "flac"),
    "right only.aiff": lambda path: write(path, *at(RATE, 0, 1), "pcm_s16be"),
    "float.wav": lambda path: write(path, SONG, RATE, "pcm_f64le"),
    "cover.mp3": lambda path: write(path, SONG, RATE, "mp3", cover=COVER),
    "cover.flac": lambda path: write(path, SONG, RATE, "flac", cover=COVER),
    "sound only.mp4": lambda path: write(path, SONG, RATE, "aac"),
    "voice.opus": lambda path: write(path, *at(16_000), "libopus"),
    "really mp3.WAV": lambda path: write(path, SONG, RATE, "mp3", format="mp3"),
    "no extension": lambda path: write(path, SONG, RATE, "flac", format="ogg"),
    "concat:'é'\n%03d \udcff.wav": lambda path: write(path.with_name("a.wav"), SONG).rename(path),
    "late clock.ts": lambda path: write(
        path, SONG, RATE, "mp2", options={"output_ts_offset": "90"}
    ),
    "damaged.flac": lambda path: damaged(write(path, SONG, RATE, "flac")),
    "damaged.m4a": lambda path: damaged(write(path, SONG, RATE, "aac")),
    "damaged.mp3": lambda path: damaged(write(path, *at(44100), "mp3")),
}


def test_time_goes_on_through_packets_that_cannot_be_decoded(shelf, tmp_path):
    path = damaged(write(tmp_path / "a.mp3", SONG, RATE, "mp3"))
    with av.open(path) as container:
        played = sum(float(packet.duration * packet.time_base) for packet in container.demux())
    assert shelf.add(path).metadata["duration"] == pytest.approx(played, abs=0.06)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("title", ["Björk", "Niño", "à Paris"])
def test_tags_are_read_in_the_encoding_that_they_were_saved_in(shelf, tmp_path, title, encoding):
    blank = "?" * len(title.encode(encoding))
    path = write(tmp_path / "a.wav", SONG, tags={"title": blank})
    path.write_bytes(path.read_bytes().replace(blank.encode(), title.encode(encoding), 1))
    assert shelf.add(path).metadata["title"] == title


@pytest.mark.parametrize(
    ("written", "date"),
    [
        ("20200630", "2020-06-30"),
        ("2020/06/30", "2020-06-30"),
        ("2020-06-30T12:00:01.000000Z", "2020-06-30T12:00:01"),
        ("2020-06-00", "2020-06"),
        ("2020-00-00", "2020"),
        ("2011-2012", "2011"),
        ("2009-10", "2009-10"),
    ],
)
def test_a_date_keeps_as_much_as_is_valid(written, date):
    assert tags_of({"date": written}) == {"date": date}


@pytest.mark.parametrize("name", FILES, ids=ascii)
def test_the_same_excerpt_finds_it_however_it_was_saved(shelf, tmp_path, name):
    path = FILES[name](tmp_path / name)
    assert SERVICE.recognises(Source(path))
    assert shelf.add(path).metadata["duration"] == pytest.approx(14, abs=0.25)
    matches = shelf.search(cut(SONG, 8, 4))["fingerprint"]
    assert ranked(matches) == [0]
    assert matches.at[0] == pytest.approx(8, abs=0.25)

    (tmp_path / "excerpt.mp3").write_bytes(SERVICE.excerpt(Source(path), 9, 12).content)
    assert shelf.search(tmp_path / "excerpt.mp3")["fingerprint"].at[0] == pytest.approx(9, abs=0.25)


@pytest.mark.parametrize(
    ("name", "codec", "known_as"),
    [
        ("a.m4a", "aac", "m4a"),
        ("a.mp4", "aac", "m4a"),
        ("a.3gp", "aac", "m4a"),
        ("a.mov", "aac", "mov"),
        ("a.mka", "flac", "mka"),
        ("a.webm", "libopus", "webm"),
        ("a.mp2", "mp2", "mp2"),
        ("a.mp3", "mp3", "mp3"),
        ("a.flac", "flac", "flac"),
    ],
)
def test_a_format_has_the_name_that_people_know(shelf, tmp_path, name, codec, known_as):
    path = write(tmp_path / name, noise(1), 16_000, codec).rename(tmp_path / "unnamed")
    assert shelf.add(path).metadata["format"] == known_as


def test_a_video_is_not_audio(tmp_path):
    with av.open(tmp_path / "film.mkv", "w") as container:
        container.add_stream("flac", RATE)
        picture = container.add_stream("mpeg4", 25, width=64, height=64)
        container.mux([*picture.encode(av.VideoFrame.from_ndarray(COVER)), *picture.encode()])
    assert not SERVICE.recognises(Source(tmp_path / "film.mkv"))


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.ogg", "flac"), ("a.m4a", "aac")])
def test_tags_are_metadata(shelf, tmp_path, name, codec):
    tags = {"title": "Été", "artist": "Ann", "album": "B", "date": "1999-04-03", "track": "3/12"}
    metadata = shelf.add(write(tmp_path / name, noise(1), RATE, codec, tags=tags)).metadata
    expected = tags | {"track": 3, "codec": codec, "sample_rate": RATE, "channels": 1}
    assert {key: metadata[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("seconds", "segments"),
    [(0.01, [(0, 0.01)]), (14, [(0, 14)]), (26, [(0, 10), (10, 20), (20, 26)])],
)
def test_segments_are_windows_that_cover_the_file(shelf, seconds, segments):
    np.testing.assert_allclose(shelf.add(noise(seconds)).segments, segments, atol=0.001)


def test_the_thumbnail_shows_where_it_is_loud(shelf):
    shelf.add(np.concatenate([np.zeros(5 * RATE), noise(5)]))
    picture = np.asarray(Image.open(io.BytesIO(Previews(shelf.runtime.blobs, 0).best().jpeg)))
    left, right = np.hsplit(picture[..., 2] > 150, 2)
    assert left.mean() < 0.03 < 0.4 < right.mean()


@pytest.mark.parametrize(
    ("name", "codec", "options", "reason"),
    [
        ("a.wav", "pcm_s16le", {}, "truncated"),
        ("a.flac", "flac", {}, "truncated"),
        ("a.mp3", "mp3", {}, "truncated"),
        ("a.m4a", "aac", {"movflags": "faststart"}, "truncated"),
        ("a.m4a", "aac", {}, "incomplete"),
    ],
)
def test_half_a_file_fails_with_the_reason(shelf, tmp_path, name, codec, options, reason):
    path = write(tmp_path / name, cut(SONG, 0, 6), RATE, codec, options=options)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(Unreadable, match=reason):
        shelf.add(path)


@pytest.mark.parametrize(
    ("content", "reason"), [(b"", "empty"), (b"Dear diary\n" * 99, "damaged|no sound")]
)
def test_a_file_that_is_not_sound_fails_with_the_reason(shelf, tmp_path, content, reason):
    (tmp_path / "a.mp3").write_bytes(content)
    with pytest.raises(Unreadable, match=reason):
        shelf.add(tmp_path / "a.mp3")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "list.m3u8",
            "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nprivate.mp3\n#EXT-X-ENDLIST\n",
        ),
        ("list.mp3", "ffconcat version 1.0\nfile private.mp3\n"),
    ],
)
def test_a_playlist_is_not_followed(tmp_path, name, text):
    write(tmp_path / "private.mp3", noise(1), RATE, "mp3")
    (tmp_path / name).write_text(text)
    with av.open(tmp_path / name) as followed:
        assert followed.streams.audio
    with pytest.raises(Unreadable):
        open_container(tmp_path / name)


def test_a_silent_query_says_so(shelf):
    with pytest.raises(BadRequest, match="silent"):
        shelf.search(np.zeros(3 * RATE))


def test_an_excerpt_is_cut_levelled_and_faded(tmp_path):
    source = Source(write(tmp_path / "quiet.wav", noise(8) / 10))
    with av.open(io.BytesIO(SERVICE.excerpt(source, 2, 5).content)) as container:
        rate = container.streams.audio[0].cctx.sample_rate
        samples = np.hstack([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    assert len(samples) / rate == pytest.approx(3, abs=0.03)
    assert 20 * np.log10(samples.std()) == pytest.approx(-18, abs=1.5)
    assert samples[:100].std() < samples.std() / 5
    for start, end in [(20, 25), (5, 2)]:
        with pytest.raises(BadRequest):
            SERVICE.excerpt(source, start, end)
