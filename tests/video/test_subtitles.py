import av
import pytest

from suchlike.service import Source
from suchlike_video.features.subtitles import SubtitleTrack
from suchlike_video.service import SERVICE
from tests.video.media import read, shot, write

SRT = "1\r\n00:00:01,500 --> 00:00:02,000\r\n<i>Un café,</i>\r\nplease\r\n\r\n"
VTT = "WEBVTT\n\n00:01.500 --> 00:02.000\n<v Ann>Un café,\nplease\n"
ASS = (
    "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Dialogue: 0,0:00:01.50,0:00:02.00,Default,,0,0,0,,{\\i1}Un café,{\\i0}\\Nplease\n"
)
EXPECTED = [(1.5, ["Un", "café,", "please"])]


@pytest.fixture
def film(tmp_path):
    (tmp_path / "films").mkdir()
    return write(tmp_path / "films/film.mp4", shot(1, 60))


def cues(path):
    tracks = read(path, SubtitleTrack)
    return [(time, text.split()) for track in tracks for time, text in track.cues]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("film.srt", SRT.encode()),
        ("film.en.forced.SRT", SRT.encode("utf-8-sig")),
        ("film.pt-BR.srt", SRT.encode("utf-16")),
        ("film.fr.srt", SRT.encode("cp1252")),
        ("film.unnumbered.srt", SRT.removeprefix("1").encode()),
        ("film.vtt", VTT.encode()),
        ("film.ass", ASS.encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_subtitles_beside_a_film(film, name, content):
    film.with_name(name).write_bytes(content)
    assert cues(film) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "said"),
    [
        ("cp1251", "Завтра утром мы выходим в море, если только ветер не переменится"),
        ("cp1250", "Jutro rano wypływamy w morze, jeśli wiatr się nie zmieni i będzie słońce"),
        ("shift_jis", "風向きが変わらなければ、明日の朝に港を出ます"),
    ],
    ids=["Russian", "Polish", "Japanese"],
)
def test_subtitles_in_their_languages_own_encoding(film, encoding, said):
    film.with_suffix(".srt").write_text(f"1\n00:00:01,000 --> 00:00:02,000\n{said}\n", encoding)
    assert cues(film) == [(1, said.split())]


def test_embedded_subtitles(film, tmp_path):
    (text := tmp_path / "other.srt").write_bytes(SRT.encode())
    with av.open(film) as a, av.open(text) as b, av.open(tmp_path / "film.mkv", "w") as joined:
        copies = [joined.add_stream_from_template(part.streams[0]) for part in (a, b)]
        for part, copy in zip((a, b), copies, strict=True):
            for packet in part.demux():
                if packet.size:
                    packet.stream = copy
                    joined.mux(packet)
    assert cues(tmp_path / "film.mkv") == EXPECTED


def test_only_a_films_own_subtitles_inside_its_folder_count(film, tmp_path):
    for name in ("film 2.srt", "film.2.srt", "filmography.srt", "../outside.srt"):
        (film.parent / name).write_bytes(SRT.encode())
    film.with_name("film.extended.en.srt").write_bytes(SRT.encode())
    film.with_name("film.extended.mkv").touch()
    film.with_name("film.srt").symlink_to(tmp_path / "outside.srt")
    assert SERVICE.companions(Source(film, film.parent)) == []
    assert SERVICE.companions(Source(film, tmp_path)) == [film.with_name("film.srt")]
    assert SERVICE.companions(Source(film)) == []


@pytest.mark.parametrize(
    "content", [b"", bytes(range(256)), b"ffconcat version 1.0\nfile film.mp4"]
)
def test_bad_subtitles_leave_the_film_readable(film, content):
    film.with_name("film.srt").write_bytes(content)
    film.with_name("film.en.srt").write_bytes(SRT.encode())
    assert cues(film) == EXPECTED
