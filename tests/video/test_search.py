"""Searches through a server, on one library."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from suchlike.errors import BadRequest
from suchlike_video.service import SERVICE
from tests.support import Product
from tests.video.media import HEIGHT, RATE, SOUND_RATE, WIDTH, plain, scenery, shot, tones, write

CATEGORIES = ["copy", "localcolor", "audiofingerprint", "motion", "metadata"]
FILM = shot(1, 50) + shot(2, 200, pan=3) + shot(3, 50)
SOUND = tones(1, 12)
SUBTITLES = """1
00:00:00,500 --> 00:00:01,500
The keeper is out.

2
00:00:04,000 --> 00:00:05,000
Meet me at the old

3
00:00:05,000 --> 00:00:06,000
lighthouse, Zoë.

4
00:00:10,500 --> 00:00:11,500
明日は灯台で会おう
"""


def ball(start, end, pan):
    """It moves from `start` to `end` over the ground, which the camera pans along."""
    skin, frames = scenery(9), shot(8, 40, pan)
    for number, (frame, place) in enumerate(zip(frames, np.linspace(start, end, 40), strict=True)):
        x, y = (place * (WIDTH, HEIGHT) - (pan * (number - 20), 0)).astype(int)
        frame[y - 12 : y + 12, x - 12 : x + 12] = 255 - skin[:24, :24]
    return frames


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    SERVICE.samples(folder)
    write(folder / "film.mp4", FILM, sound=SOUND)
    (folder / "film.srt").write_text(SUBTITLES, encoding="utf-8")
    write(folder / "black.mp4", plain(40))
    write(folder / "wide.mp4", [np.pad(f[14:-14], ((32, 32), (0, 0), (0, 0))) for f in shot(4, 40)])
    # On the screen this ball moves left, since the camera overtakes it.
    write(folder / "overtaken.mp4", ball((0.35, 0.5), (0.65, 0.5), pan=2))
    write(folder / "falling.mp4", ball((0.8, 0.2), (0.8, 0.8), pan=0))
    product = Product(tmp_path_factory.mktemp("state") / "library", services="image,audio,video")
    product.run("index", folder, *(f"--category={name}" for name in CATEGORIES))
    with product.serving() as client:
        client.folder = folder
        yield client


def best(client, *query, **options):
    hit = client.search(*query, **options).results[0]
    return hit.name, hit.verified, hit.segments[0]


def motion(**term):
    return {"components": [{"terms": [{"type": "motion", **term}]}]}


@pytest.mark.parametrize(
    ("frame", "start"), [(0, 0), (49, 0), (50, 2), (133, 2), (249, 2), (250, 10)]
)
def test_any_frame_finds_its_shot_and_moment(client, tmp_path, frame, start):
    still = ImageOps.expand(Image.fromarray(FILM[frame]).resize((160, 90)), (9, 20, 31, 5), "white")
    still.save(tmp_path / "still.jpg")
    name, verified, segment = best(client, tmp_path / "still.jpg")
    assert (name, verified, segment.start) == ("film.mp4", True, start)
    assert segment.at == pytest.approx(frame / RATE, abs=0.3)


def test_a_frame_is_found_without_the_bars_that_its_video_has(client, tmp_path):
    Image.fromarray(shot(4, 40)[30][14:-14]).save(tmp_path / "still.png")
    assert best(client, tmp_path / "still.png")[:2] == ("wide.mp4", True)


@pytest.mark.parametrize(
    "alter",
    [
        lambda frame: cv2.resize(frame, (128, 72), interpolation=cv2.INTER_AREA),
        lambda frame: frame[:, ::-1],
        lambda frame: frame[6:92, 30:180],
        lambda frame: np.pad(frame, ((42, 42), (0, 0), (0, 0))),
    ],
    ids=["smaller", "mirrored", "cropped", "letterboxed"],
)
def test_an_altered_clip_is_aligned_with_its_source(client, tmp_path, alter):
    clip = write(
        tmp_path / "clip.webm",
        [alter(f) for f in FILM[210:285:2]],
        codec="libvpx",
        times=np.arange(38) * 0.08,
    )
    hit = client.search(clip).results[0]
    assert (hit.name, hit.verified) == ("film.mp4", True)
    assert {segment.start for segment in hit.segments[:2]} == {2, 10}
    assert hit.segments[0].at == pytest.approx(8.4, abs=0.1)


def test_other_pictures_and_blank_ones_are_not_verified(client, tmp_path):
    for picture in (scenery(77), plain(1)[0]):
        Image.fromarray(picture).save(tmp_path / "still.png")
        assert client.search(tmp_path / "still.png", categories=["copy"]).results == []


def test_the_soundtrack_finds_a_clip_whose_picture_is_gone(client, tmp_path):
    clip = write(tmp_path / "clip.mp4", plain(125), sound=SOUND[3 * SOUND_RATE : 8 * SOUND_RATE])
    name, verified, segment = best(client, clip)
    assert (name, verified) == ("film.mp4", True)
    assert segment.at == pytest.approx(3, abs=0.1)


def test_more_like_this_leaves_the_video_out(client):
    results = client.search(like=client.folder / "under-sail.mp4").results
    assert results
    assert not any(hit.name == "under-sail.mp4" or hit.verified for hit in results)


@pytest.mark.parametrize(
    ("term", "name"),
    [
        ({"paths": [[[0.8, 0.2], [0.8, 0.8]]]}, "falling.mp4"),
        ({"paths": [[[0.7, 0.8], [0.7, 0.15]]]}, "lift-off.mp4"),
        ({"paths": [[[0.35, 0.5], [0.65, 0.5]]]}, "overtaken.mp4"),
        ({"background": [[[0.2, 0.5], [0.8, 0.5]]]}, "lift-off.mp4"),
    ],
)
def test_a_drawn_path_finds_its_shot(client, term, name):
    assert best(client, motion(**term))[0] == name


def test_terms_with_nothing_in_them_are_refused(client, tmp_path):
    with pytest.raises(BadRequest, match="two different points"):
        client.search(motion(paths=[[[0.5, 0.5], [0.5, 0.5]]]))
    with pytest.raises(BadRequest, match="blank and silent"):
        client.search(write(tmp_path / "black.mp4", plain(10)))


@pytest.mark.parametrize(
    ("text", "at"),
    [("KEEPER", 0.5), ("zoe", 5), ("meet me at the old lighthouse", 4), ("灯台", 10.5)],
)
def test_subtitles_give_their_moment(client, text, at):
    name, verified, segment = best(client, text=text)
    assert (name, verified, segment.at) == ("film.mp4", False, at)


def test_subtitles_stay_out_of_it_when_only_a_common_word_matches(client):
    assert client.search(text="the purple giraffe").results == []


def test_the_samples_have_their_shots_with_thumbnails(client):
    film = client.object(client.folder / "balloon-ride.mp4")
    assert [segment.start for segment in film.segments] == pytest.approx([0, 3, 6.2], abs=0.2)
    assert len({client.thumbnail(film.id, position) for position in range(3)}) == 3
