import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps
from skimage.color import rgb2lab

from suchlike.errors import BadRequest
from suchlike_image.features import CATEGORIES, keypoint_words
from suchlike_image.features.color import ColorFeature
from suchlike_image.features.drawing import is_line_drawing, is_painting
from suchlike_image.features.keypoints import keypoints, mirrored_descriptors
from suchlike_image.features.picture import Picture, to_lab
from suchlike_image.samples import landscape
from tests.image.pictures import RED, clutter, quarters

FEATURES = {f.name: f for category in CATEGORIES for f in category.features if not f.neural}
COLORS = [name for name, feature in FEATURES.items() if isinstance(feature, ColorFeature)]
DENSE = [name for name, feature in FEATURES.items() if feature.space.distance != "sparse"]


def vector(name, image):
    return FEATURES[name].extract(Picture.from_image(image)).values[0]


def distance(name, first, second):
    if FEATURES[name].space.distance == "cosine":
        return 1 - first @ second / np.linalg.norm(first) / np.linalg.norm(second)
    return np.linalg.norm(first - second)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.sampled_from([1, 2, 7, 64, 512]),
    st.sampled_from([1, 3, 40, 300]),
    st.sampled_from([1, 2, 256]),
    st.integers(0, 255),
)
def test_any_picture_gives_vectors_that_fit_or_none(width, height, levels, base):
    noise = np.random.default_rng(base).integers(0, levels, (height, width, 3))
    picture = Picture(((base + noise) % 256).astype(np.uint8), time=3.0)
    for feature in FEATURES.values():
        if stored := feature.extract(picture):
            assert stored.times.tolist() == [3.0]
            assert feature.space.conform(stored.values).any() or feature.space.distance != "cosine"
        for term in feature.terms:
            asked = feature.describe(picture, term)
            assert asked is None or np.isfinite(asked.values).all()


@pytest.mark.parametrize("name", DENSE)
def test_a_resized_copy_is_nearer_than_other_pictures(name):
    asked = vector(name, clutter(0).resize((300, 200)))
    own, *others = (distance(name, asked, vector(name, clutter(seed))) for seed in range(4))
    assert own < min(others)


def test_a_blank_picture_has_only_colour():
    blank = Picture.from_image(Image.new("RGB", (50, 50), RED))
    described = {name for name, feature in FEATURES.items() if feature.extract(blank)}
    assert described == {*COLORS, "color_sketch"}


def test_lab_agrees_with_scikit_image():
    rgb = np.random.default_rng(0).integers(0, 256, (20, 20, 3), np.uint8)
    assert np.abs(to_lab(rgb) - rgb2lab(rgb)).max() < 0.05


def test_edge_histogram_tells_directions_apart():
    stripes = Image.fromarray(np.tile(np.array([0, 255], np.uint8), (64, 32)))
    upright, level = (
        vector("edge_histogram", image).reshape(16, 5) for image in (stripes, stripes.rotate(90))
    )
    assert (upright == [1, 0, 0, 0, 0]).all()
    assert (level == [0, 1, 0, 0, 0]).all()


@pytest.mark.parametrize("name", COLORS)
def test_colour_steps_aside_for_a_grey_query(name):
    assert FEATURES[name].describe(Picture.from_image(clutter(0).convert("L")), "image") is None


@pytest.mark.parametrize("canvas", [(255, 255, 255, 255), (0, 0, 0, 0)])
def test_bare_canvas_is_no_colour(canvas):
    sketch = Image.new("RGBA", (200, 200), canvas)
    ImageDraw.Draw(sketch).rectangle((20, 20, 90, 90), RED)
    asked = FEATURES["average_color"].describe(Picture.from_image(sketch), "sketch")
    assert np.abs(asked.values[0] - to_lab(np.array(RED))).max() < 1


def test_kinds_of_drawing():
    lines = Image.new("RGB", (300, 300), "white")
    ImageDraw.Draw(lines).ellipse((50, 80, 250, 220), outline="black", width=4)
    images = [lines, ImageOps.invert(lines), quarters(), clutter(0), landscape("regatta")]
    pictures = [Picture.from_image(image) for image in images]
    assert [is_line_drawing(picture) for picture in pictures] == [True, True, False, False, False]
    assert [is_painting(picture) for picture in pictures] == [False, False, True, False, False]


@pytest.mark.parametrize(("width", "is_line"), [(4, True), (22, False)])
def test_broad_coloured_strokes_are_paint(width, is_line):
    sketch = Image.new("RGB", (600, 400), "white")
    ImageDraw.Draw(sketch).line((50, 100, 550, 100, 550, 300), RED, width)
    assert is_line_drawing(Picture.from_image(sketch)) == is_line


def test_mirroring_needs_no_second_detection():
    plain, mirrored = (
        keypoints(Picture.from_image(image)).descriptors
        for image in (clutter(0), ImageOps.mirror(clutter(0)))
    )
    assert np.median((mirrored_descriptors(plain) @ mirrored.T).max(axis=1)) > 0.99
    flipped = keypoint_words.mirrored_codes(keypoint_words.encode(plain)).astype(int)
    assert np.abs(flipped - keypoint_words.encode(mirrored_descriptors(plain))).max() <= 1


def test_probes_include_each_keypoints_own_word():
    codes = keypoint_words.encode(keypoints(Picture.from_image(clutter(0))).descriptors)
    weights = dict(keypoint_words.probes(codes).tolist())
    assert np.mean([weights.get(word) == 1 for word in keypoint_words.words(codes)]) > 0.99


@pytest.mark.parametrize("name", ["keypoint_bag_256", "hog_bag_256"])
def test_a_codebook_can_be_trained(name):
    pictures = [Picture.from_image(clutter(seed)) for seed in range(4)]
    feature = FEATURES[name]
    before = feature.extract(pictures[0]).values
    trained = feature.using(feature.train(pictures))
    assert not np.array_equal(trained.extract(pictures[0]).values, before)
    assert np.array_equal(feature.extract(pictures[0]).values, before)
    with pytest.raises(BadRequest, match="too few"):
        feature.train(pictures[:1])
