"""These download SigLIP if the user's cache lacks it."""

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageDraw

from suchlike.errors import Unavailable
from suchlike_image.features import siglip
from suchlike_image.features.models import Model
from suchlike_image.samples import landscape
from tests.image.pictures import clutter, saved
from tests.support import Product

PHOTOS = {"cat": "chelsea", "coffee": "coffee", "astronaut": "astronaut"}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    images = [Image.fromarray(getattr(skimage.data, name)()) for name in PHOTOS.values()]
    images += [landscape("regatta"), landscape("balloons"), Image.new("RGB", (9, 9))]
    for number, image in enumerate(images):
        image.save(folder / f"{number}.jpg")
    product = Product(tmp_path_factory.mktemp("state") / "library", services="image")
    product.run("index", folder)
    with product.serving() as client:
        yield client


@pytest.mark.parametrize(
    ("text", "name"),
    [("A CAT!", "0.jpg"), ("a cup of coffee", "1.jpg"), ("woman in a space suit " * 30, "2.jpg")],
    ids=["cat", "coffee", "long"],
)
def test_words_find_what_they_describe(client, text, name):
    assert client.search(text=text).results[0].name == name


def test_a_picture_finds_its_kind(client, tmp_path):
    best = client.search(saved(landscape("balloons", seed=5), tmp_path / "a.png")).results[0]
    assert (best.name, best.verified) == ("4.jpg", False)


def test_a_line_sketch_finds_its_subject(client, tmp_path):
    sketch = Image.new("RGB", (300, 300), "white")
    pen = ImageDraw.Draw(sketch)
    for outline in (
        [(50, 210), (250, 210), (215, 250), (85, 250)],
        [(145, 40), (145, 200), (65, 200)],
        [(155, 60), (155, 200), (230, 200)],
    ):
        pen.polygon(outline, outline="black", width=4)
    assert client.search(sketch=saved(sketch, tmp_path / "a.png")).results[0].name == "3.jpg"


def test_a_painting_counts_for_what_it_shows_only_if_that_is_clear(client, tmp_path):
    def best(painting):
        sketch = saved(painting, tmp_path / "a.png")
        return client.search(sketch=sketch, categories=["semantic"]).results[0]

    blobs = landscape("regatta").resize((4, 3), Image.Resampling.BOX).resize((400, 300))
    assert best(blobs.quantize(5).convert("RGB")).score < 0.1
    clear = best(landscape("balloons", seed=5).quantize(12).convert("RGB"))
    assert clear.name == "4.jpg"
    assert clear.score > 0.5


def test_merging_tokens_keeps_the_embedding():
    siglip.MODEL.folder()
    cat = skimage.data.chelsea()
    whole, merged = (siglip.embed_pictures([cat], m)[0] for m in ([0] * 12, siglip.PHOTO_MERGES))
    assert whole @ merged > 0.9


def test_without_the_model_the_rest_works_and_a_later_run_fills_in(tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    photo = saved(clutter(0), folder / "a.jpg")
    without = Product(tmp_path / "library", services="image", models=tmp_path / "none")
    without.environment["XDG_CACHE_HOME"] = without.environment["HOME"] = str(tmp_path / "cache")
    without.run("index", folder)
    assert without.json("search", photo)["results"][0]["verified"]
    assert "siglip-base-patch16-224" in without.json("status")["postponed"][0]["reason"]

    product = Product(tmp_path / "library", services="image")
    product.run("index", folder)
    assert product.json("search", photo)["results"][0]["scores"]["semantic"] > 0.9


def test_a_model_from_a_folder_is_converted_once(tmp_path, monkeypatch):
    conversions = []

    def convert(source, target):
        conversions.append(source)
        np.save(target / "graph.npy", np.loadtxt(source / "weights.txt"))

    for variable in ("XDG_CACHE_HOME", "HOME", "SUCHLIKE_MODELS"):
        monkeypatch.setenv(variable, str(tmp_path))
    model = Model("someone/tiny", ("weights.txt",), 1, convert)
    with pytest.raises(Unavailable, match=r"lacks weights\.txt"):
        model.folder()
    (tmp_path / "tiny").mkdir()
    (tmp_path / "tiny/weights.txt").write_text("damaged")
    with pytest.raises(Unavailable, match="Cannot convert"):
        model.folder()
    (tmp_path / "tiny/weights.txt").write_text("7")
    assert [np.load(model.folder() / "graph.npy") for _ in range(2)] == [7, 7]
    assert len(conversions) == 2
