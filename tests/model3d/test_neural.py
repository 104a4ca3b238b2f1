from functools import partial

import numpy as np
import pytest
import trimesh
from PIL import Image, ImageDraw

from suchlike_image.features import siglip
from suchlike_model3d import samples
from suchlike_model3d.features import class_features, dino
from suchlike_model3d.features.model import Z_TO_Y
from suchlike_model3d.features.semantic import ModelSemantic
from suchlike_model3d.features.shape_views import ShapeViews, fit_whitening
from tests.model3d.shapes import Library, built, model_of, moved, recut

VIEWS, SEMANTIC = ShapeViews(), ModelSemantic()


@pytest.fixture(scope="module")
def library(tmp_path_factory, sample_models):
    VIEWS.prepare()
    SEMANTIC.prepare()
    paths = [sample_models[name] for name in ("airplane", "car", "chair", "mug", "table")]
    library = Library(tmp_path_factory.mktemp("library"), paths, [VIEWS, SEMANTIC])
    yield library
    library.runtime.store.close()


def test_views_ignore_pose_scale_and_tessellation(library, sample_models, tmp_path):
    moved(recut(trimesh.load_mesh(sample_models["car"])), 0).export(tmp_path / "copy.stl")
    (name, score, _), (_, second, _), *_ = library.search(VIEWS, tmp_path / "copy.stl")
    assert name == "car"
    assert score > 0.95 > 0.6 > second


@pytest.mark.parametrize("feature", [VIEWS, SEMANTIC], ids=["views", "semantic"])
def test_an_armchair_finds_the_chair(feature, library, sample_models):
    assert library.search(feature, sample_models["armchair"])[0][0] == "chair"


@pytest.mark.parametrize(("words", "name"), [("a jet", "airplane"), ("coffee cup", "mug")])
def test_words_find_a_model(library, words, name):
    (found, score, _), (_, second, _), *_ = library.search(SEMANTIC, term="text", text=words)
    assert found == name
    assert score > 0.5 > second


def test_only_a_term_that_is_looked_at_loads_the_vision_model(monkeypatch):
    loads = []
    for term in ("class", "text", "model3d", "image"):
        monkeypatch.setattr(siglip, "start_loading_vision", partial(loads.append, term))
        class_features.Semantic().anticipate(term)
    assert loads == ["model3d", "image"]


def test_a_line_sketch_finds_a_model(library, tmp_path):
    sketch = Image.new("RGB", (400, 300), "white")
    pen = ImageDraw.Draw(sketch)
    body = 30, 200, 30, 150, 110, 140, 150, 80, 270, 80, 310, 140, 370, 150, 370, 200, 30, 200
    pen.line(body, "black", 4)
    for hub in (110, 290):
        pen.circle((hub, 205), 30, "white", "black", 4)
    sketch.save(tmp_path / "sketch.png")
    assert library.search(SEMANTIC, tmp_path / "sketch.png", "sketch")[0][0] == "car"


@pytest.mark.usefixtures("library")
def test_semantic_stands_a_model_up_whichever_axis_its_format_suggests():
    lamp = built(
        [
            samples.lathed(
                (0, 0), (0.2, 0), (0.02, 0.05), (0.02, 0.6), (0.3, 0.6), (0.15, 0.9), (0, 0.9)
            )
        ]
    )
    z_up = SEMANTIC.extract(model_of(lamp)).values[0]
    lamp.vertices = lamp.vertices @ Z_TO_Y.T
    assert z_up @ SEMANTIC.extract(model_of(lamp)).values[0] > 0.98


@pytest.mark.usefixtures("library")
def test_a_view_with_nothing_in_it_still_has_an_embedding():
    pair = dino.embed(np.full((dino.SIDE, dino.SIDE), 255, np.uint8))
    assert np.linalg.norm(pair, axis=1) == pytest.approx([1, 1])


def test_whitening_plays_down_what_varies_everywhere():
    random = np.random.default_rng(0)
    kinds = random.normal(size=(100, 256)).repeat(2, axis=0)
    rows = kinds + 0.5 * random.normal(size=kinds.shape) + 9
    rows[:, :4] += 30 * random.normal(size=(200, 4))

    def paired(vectors):
        distances = np.linalg.norm(vectors[:, None] - vectors, axis=2)
        return np.mean(np.argsort(distances)[:, 1] == np.arange(200) ^ 1)

    assert paired(rows) < 0.2 < 0.8 < paired(fit_whitening(rows)(rows))


def test_few_or_identical_models_are_not_whitened():
    assert fit_whitening(np.random.default_rng(0).normal(size=(5, 768))) is None
    assert fit_whitening(np.ones((300, 768))) is None
