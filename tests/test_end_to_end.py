"""One mixed folder, searched by an altered example of each medium."""

import shutil
import wave

import av
import httpx
import numpy as np
import pytest
import trimesh
from PIL import Image

from tests import demo
from tests.servers import deployed
from tests.support import Product, settled

MEDIA = ["image", "audio", "video", "model3d"]
SONG_OFFSET, STILL_TIME = 7.3, 5.0


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("media")
    shutil.copytree(demo.samples(tmp_path_factory), folder, dirs_exist_ok=True)
    (folder / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    return folder


def resized_photo(original, query):
    with Image.open(original) as photo:
        photo.reduce(3).save(query)


def five_seconds(original, query):
    with av.open(original) as song, wave.open(str(query), "wb") as clip:
        resampler = av.AudioResampler("s16", "mono", 16000)
        frames = [part for frame in song.decode(audio=0) for part in resampler.resample(frame)]
        samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
        clip.setparams((1, 2, 16000, 0, "NONE", ""))
        clip.writeframes(samples[int(SONG_OFFSET * 16000) :][: 5 * 16000].tobytes())


def still(original, query):
    with av.open(original) as video:
        next(f for f in video.decode(video=0) if f.time >= STILL_TIME).to_image().save(query)


def turned_mesh(original, query):
    mesh = trimesh.load_mesh(original)
    mesh.apply_transform(trimesh.transformations.rotation_matrix(1.1, (1, 2, 3)))
    mesh.apply_scale(37).export(query)


@pytest.fixture(scope="module")
def queries(folder, tmp_path_factory):
    """Each query with the file that it was made from."""
    made = {}
    for make, originals, name in [
        (resized_photo, "image/*", "photo.png"),
        (five_seconds, "audio/*", "clip.wav"),
        (still, "video/*.mp4", "still.jpg"),
        (turned_mesh, "model3d/chair.obj", "mesh.stl"),
    ]:
        query, original = tmp_path_factory.mktemp("query") / name, max(folder.glob(originals))
        make(original, query)
        made[query] = original
    return made


def check(reply, query, original):
    best = reply["results"][0]
    assert (best["paths"], reply["missing"]) == ([str(original)], [])
    segment = best["segments"][0]
    if query.name == "clip.wav":
        assert (best["verified"], segment["at"]) == (True, pytest.approx(SONG_OFFSET, abs=0.1))
    if query.name == "still.jpg":
        assert 0 < segment["start"] <= STILL_TIME < segment["end"]


@pytest.mark.parametrize("transport", ["local", "http"])
def test_each_medium_finds_its_original(transport, folder, queries, tmp_path):
    product = Product(tmp_path / "library")
    with deployed(product, transport, MEDIA), product.serving(command="gateway") as client:
        status = product.json("index", folder, status=3)
        assert all(status["objects"][medium] for medium in MEDIA)
        assert [failure["path"] for failure in status["failed"]] == [str(folder / "broken.jpg")]
        for query, original in queries.items():
            check(product.json("search", query), query, original)
            files = {"file": (query.name, query.read_bytes())}
            reply = httpx.post(f"{client.url}/v1/search", files=files, timeout=None).json()
            check(reply, query, original)
            assert (
                httpx.get(client.url + reply["results"][0]["thumbnail"]).content[:2] == b"\xff\xd8"
            )


def test_the_demo_serves_samples_that_its_own_suggestion_finds(tmp_path):
    product = Product(tmp_path / "library", services="audio")
    with product.serving(command="demo") as client:
        assert settled(client).objects["audio"] > 1
        suggested = client.process.said().splitlines()[2].split()
    heading, first, *_ = product.run(*suggested[1:]).stdout.splitlines()
    assert heading.split()[:4] == ["Name", "Score", "Match", "Moment"]
    assert suggested[-1].endswith(first.split()[0])
    assert first.split()[2:4] == ["same", "0:00.0"]
