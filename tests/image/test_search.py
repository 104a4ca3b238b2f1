"""Searches without the model, through a server, with the default mixes."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from suchlike.errors import BadRequest
from suchlike_image.samples import SCENES, landscape
from tests.image.pictures import clutter, saved
from tests.support import Product

CATEGORIES = ("copy", "colorsketch", "globalcolor", "localcolor", "edge")


def captioned(image):
    framed = ImageOps.expand(image, (30, 70, 90, 20), "black")
    ImageDraw.Draw(framed).text((40, 280), "THE SAME WORDS", font_size=52, stroke_width=2)
    return framed


def thumbnail(image):
    image.resize((120, 80)).save(file := io.BytesIO(), "JPEG", quality=25)
    return Image.open(file)


def photographed(image):
    skew = (1.1, 0.12, -40, 0.05, 1.15, -30, 0.0002, 0.0001)
    seen = image.transform(image.size, Image.Transform.PERSPECTIVE, skew, Image.Resampling.BILINEAR)
    return seen.filter(ImageFilter.GaussianBlur(1)).point(lambda level: 20 + 0.7 * level)


def on_desk(seed, place, angle):
    desk = clutter(seed).copy()
    cover = clutter(50).resize((270, 180)).convert("RGBA")
    cover = cover.rotate(angle, Image.Resampling.BICUBIC, expand=True)
    desk.paste(cover, place, cover)
    return desk


def page(seed):
    rng = np.random.default_rng(seed)
    image = Image.new("L", (620, 877), 255)
    ImageDraw.Draw(image).rectangle((60, 40, 560, 90), 90)
    for line in range(36):
        letters = "".join(rng.choice(list("etaoinshrdlucmfw   "), 75))
        ImageDraw.Draw(image).text((60, 120 + 19 * line), letters, 0, font_size=14)
    return image


def smooth():
    return Image.radial_gradient("L").crop((0, 30, 200, 170)).point(lambda level: level // 2)


ALTERATIONS = {
    "grey": ImageOps.grayscale,
    "thumbnail": thumbnail,
    "crop": lambda image: image.crop((180, 90, 450, 290)),
    "mirror": ImageOps.mirror,
    "rotate": lambda image: image.rotate(130, Image.Resampling.BICUBIC, expand=True),
    "caption": captioned,
    "photographed": photographed,
    "mirrored crop": lambda image: ImageOps.mirror(image.crop((0, 0, 300, 240))),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    images = {
        **{f"clutter{seed}": clutter(seed) for seed in range(6)},
        **{name: landscape(name) for name in SCENES},
        "meme": captioned(clutter(20)),
        "desk": on_desk(21, (20, 20), 10),
        "page": page(0),
        "smooth": smooth(),
        "black": Image.new("RGB", (64, 64)),
        "pixel": Image.new("RGB", (1, 1), "white"),
    }
    for name, image in images.items():
        image.save(folder / f"{name}.jpg", quality=90)
    clutter(30).save(folder / "scenes.gif", append_images=[clutter(31), clutter(32)], duration=500)
    product = Product(tmp_path_factory.mktemp("state") / "library", services="image")
    product.run("index", folder, *(f"--category={name}" for name in CATEGORIES))
    with product.serving() as client:
        client.folder = folder
        yield client


@pytest.fixture
def search(client, tmp_path):
    def results(image, term="query", **options):
        return client.search(**{term: saved(image, tmp_path / "query.png")}, **options).results

    return results


@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_an_altered_copy_finds_only_its_original_verified(search, alteration):
    results = search(ALTERATIONS[alteration](clutter(3)))
    assert results[0].name == "clutter3.jpg"
    assert [hit.verified for hit in results[:2]] == [True, False]


@pytest.mark.parametrize(
    "make",
    [
        lambda: clutter(40),
        lambda: captioned(clutter(41)),
        lambda: page(1),
        lambda: landscape("city-at-night", seed=1),
        lambda: Image.new("RGB", (64, 64)),
    ],
    ids=["unrelated", "same caption", "same layout", "same style", "blank"],
)
def test_another_picture_is_not_verified(search, make):
    assert not any(hit.verified for hit in search(make()))


def test_copy_alone_returns_only_copies(search):
    assert [hit.name for hit in search(clutter(1), categories=["copy"])] == ["clutter1.jpg"]
    assert search(clutter(40), categories=["copy"]) == []


@pytest.mark.parametrize(("make", "name"), [(smooth, "smooth.jpg"), (lambda: page(0), "page.jpg")])
def test_pictures_without_much_shape_are_verified_too(search, make, name):
    best = search(ImageOps.scale(make(), 0.6))[0]
    assert (best.name, best.verified) == (name, True)


def test_the_same_object_elsewhere_comes_first_unverified(search):
    first, second, *_ = search(on_desk(42, (160, 60), -25))
    assert (first.name, first.verified) == ("desk.jpg", False)
    assert first.score > second.score + 0.15


def test_an_animation_is_found_by_a_later_scene(search):
    best = search(clutter(32))[0]
    assert (best.name, best.verified, best.segments[0].start) == ("scenes.gif", True, 1.0)


def test_more_like_this_leaves_out_the_picture_itself(client):
    results = client.search(like=client.folder / "city-at-night.jpg").results
    assert results
    assert "city-at-night.jpg" not in [hit.name for hit in results]


@pytest.mark.parametrize("term", ["query", "sketch"])
@pytest.mark.parametrize("name", ["red-canyon", "alpine-lake", "sunset-sails"])
def test_a_rough_painting_finds_its_picture(search, term, name):
    part = landscape(name).crop((150, 20, 940, 560)).resize((48, 32))
    blobs = part.quantize(5).filter(ImageFilter.ModeFilter(5)).convert("RGB")
    painting = blobs.point(lambda level: level + 25).resize((384, 256), Image.Resampling.NEAREST)
    assert search(painting, term)[0].name == f"{name}.jpg"


@pytest.mark.parametrize("canvas", [(255, 255, 255, 255), (0, 0, 0, 0)])
def test_bare_canvas_does_not_count(search, canvas):
    sketch = Image.new("RGBA", (300, 200), canvas)
    ImageDraw.Draw(sketch).rectangle((90, 0, 210, 30), "#603070")
    ImageDraw.Draw(sketch).rectangle((90, 75, 210, 95), "#e09050")
    assert search(sketch, "sketch")[0].name == "sunset-sails.jpg"


def test_an_empty_sketch_is_refused(search):
    with pytest.raises(BadRequest, match="empty"):
        search(Image.new("RGBA", (50, 50)), "sketch")
