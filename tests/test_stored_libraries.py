"""Libraries that earlier versions made, and what users then add, with the four real services."""

import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from suchlike_gateway.catalogue.schema import REVISION
from tests import faults, tiny
from tests.audio import media as audio
from tests.support import settled
from tests.video import media as video

COUNTS = {"image": 2, "audio": 2, "video": 1, "model3d": 2}
ORIGINALS = ("one.png", "one.wav", "one.mp4", "one.stl")
FORMATS = range(1, int(REVISION) + 1)
latest = pytest.mark.parametrize("stored", FORMATS[-1:], indirect=True)


@pytest.fixture(scope="module")
def stored(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(
        Path(__file__).with_name("libraries") / f"format-{request.param}.tar.xz"
    ) as tar:
        tar.extractall(folder, filter="data")
    product = faults.without_models(folder, workers=1)
    with product.serving() as client:
        client.format, client.product, client.media = request.param, product, folder / "media"
        yield client


@pytest.mark.parametrize("stored", FORMATS, indirect=True)
def test_it_answers_at_once_and_follows_its_files_to_a_new_place(stored):
    before = {one.name: one for one in stored.objects().results}
    assert stored.status().objects == COUNTS
    assert [one.name for one in stored.objects(where=["format=mp4"]).results] == ["one.mp4"]
    for name in ORIGINALS:
        reply = stored.search(stored.media / name, media_types=[before[name].media_type])
        assert (reply.results[0].name, reply.missing) == (name, [])
    assert all(stored.thumbnail(one.id).startswith(b"\xff\xd8") for one in before.values())

    stored.product.run("index", stored.media, status=3)
    assert settled(stored).objects == COUNTS
    assert stored.check().problems == []
    for medium, suffix in {"image": "png", "audio": "wav", "model3d": "stl"}.items():
        one = stored.object(stored.media / f"one.{suffix}")
        assert one.id == before[one.name].id
        assert stored.search(like=one.id, media_types=[medium]).results[0].name == f"two.{suffix}"
    if stored.format >= 2:
        tagged = stored.object(stored.media / "one.png")
        assert (tagged.tags, tagged.metadata["shelf"]) == (["kept"], 7)
        assert [one.name for one in stored.objects(where=["shelf=7"]).results] == ["one.png"]
        assert stored.search(class_name="pebble").results[0].name == "one.stl"


@latest
def test_content_decides_among_the_four_media(stored, tmp_path):
    cover = np.zeros((64, 64, 3), np.uint8)
    files = [
        tiny.write(tmp_path / "a.jpg", 20).rename(tmp_path / "picture.mp4"),
        tiny.write(tmp_path / "a.gif", 21).rename(tmp_path / "picture"),
        audio.write(tmp_path / "a.mp3", audio.noise(1), codec="mp3", cover=cover).rename(
            tmp_path / "cover.jpg"
        ),
        tiny.write(tmp_path / "a.m4a", 22).rename(tmp_path / "sound only.mp4"),
        tiny.write(tmp_path / "a.mp4", 23).rename(tmp_path / "film.MP3"),
        tiny.write(tmp_path / "a.ply", 24).rename(tmp_path / "model.png"),
    ]
    uploads = [stored.upload(path) for path in files]
    settled(stored)
    kinds = [stored.object(one.id).media_type for one in uploads]
    assert kinds == ["image", "image", "audio", "audio", "video", "model3d"]


@latest
def test_files_with_nothing_in_them_are_indexed_and_match_little(stored, tmp_path):
    Image.new("RGB", (1, 1), "grey").save(tmp_path / "pixel.png")
    Image.new("RGB", (200, 100), "white").save(tmp_path / "white.jpg")
    audio.write(tmp_path / "silence.wav", np.zeros(3 * tiny.RATE), tiny.RATE)
    video.write(tmp_path / "black.mp4", [np.zeros((64, 96, 3), np.uint8)] * 10)
    (tmp_path / "triangle.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    blank = {stored.upload(path).id for path in tmp_path.iterdir()}
    settled(stored)
    assert blank <= {one.id for one in faults.listed(stored)}
    for name in ORIGINALS:
        hits = [hit for hit in stored.search(stored.media / name).results if hit.id in blank]
        assert [(hit.name, hit.score) for hit in hits if not hit.score < 0.6] == []


@latest
def test_damaged_media_cause_no_fault(stored, tmp_path):
    originals = [tiny.write(tmp_path / f"a.{kind}", 5) for kind in ("jpg", "flac", "mp4", "ply")]
    tally = faults.send_damaged(stored, originals, 32, seed=1)
    assert tally["indexed"]
    assert tally["failed"]
    assert (+tally).keys() <= {"indexed", "failed", "refused", "searched"}
