import numpy as np
import pytest
import trimesh
from PIL import Image, ImageDraw

from suchlike.errors import BadRequest
from suchlike_model3d import samples
from suchlike_model3d.features import CATEGORIES, FOURIER, RELIEF, ZERNIKE, spherical_harmonics
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.pose import AXIS_MAPS
from suchlike_model3d.features.same_shape import LEAST_SHARE, SameShape, Surface, agreement
from suchlike_model3d.features.shape_relief import arrangements, relief
from suchlike_model3d.features.silhouettes import SIDE, Silhouette
from tests.model3d.shapes import built, model_of, moved, recut

FEATURES = {each.name: each for kind in CATEGORIES for each in kind.features if not each.neural}
each_feature = pytest.mark.parametrize("feature", FEATURES.values(), ids=FEATURES)


def same(one, other):
    surfaces = (Surface.of(model_of(mesh).posed) for mesh in (one, other))
    return agreement(*surfaces) >= LEAST_SHARE


def test_the_thesis_gives_the_sizes():
    harmonics = spherical_harmonics.LOW, spherical_harmonics.DEFAULT, spherical_harmonics.HIGH
    sizes = [feature.space.size for feature in (*harmonics, ZERNIKE, FOURIER)]
    assert sizes == [220, 330, 540, 36, 128]


@each_feature
def test_pose_scale_tessellation_and_format_do_not_matter(
    feature, model_library, sample_models, tmp_path
):
    for seed, (name, path) in enumerate(sample_models.items()):
        moved(recut(trimesh.load_mesh(path)), seed).export(tmp_path / "copy.stl")
        (found, score, verified), *others = model_library.search(feature, tmp_path / "copy.stl")
        assert (found, verified) == (name, feature.verifies_only)
        assert score > 0.9
        assert not any(verified for _, _, verified in others)


@each_feature
@pytest.mark.parametrize("apex", [(0, 1, 0), (0.5, 1e-5, 0)], ids=["plain", "needle"])
def test_one_triangle_is_no_match_for_everything(feature, apex, model_library, tmp_path):
    triangle = trimesh.Trimesh([(0, 0, 0), (1, 0, 0), apex], [[0, 1, 2]])
    triangle.export(tmp_path / "triangle.obj")
    found = model_library.search(feature, tmp_path / "triangle.obj")
    assert all(0 <= score < 0.8 and not verified for _, score, verified in found)
    assert sum(score > 0.5 for _, score, _ in found) <= 1


def test_a_new_chair_finds_the_chairs_and_verifies_neither(model_library, tmp_path):
    moved(built(samples.chair(slats=1)), 3).export(tmp_path / "other.ply")
    found = [name for name, _, _ in model_library.search(RELIEF, tmp_path / "other.ply")]
    assert found[:2] == ["chair", "armchair"]
    assert model_library.search(SameShape(), tmp_path / "other.ply") == []


def test_reordering_the_axes_only_shuffles_the_relief():
    posed = model_of(moved(built(samples.airplane()), 0)).upright
    shuffled = relief(posed)[arrangements()]
    for axes in AXIS_MAPS[::5]:
        assert (shuffled @ relief(Mesh(posed.vertices @ axes, posed.faces))).max() > 0.999


@pytest.mark.parametrize(
    "mesh",
    [trimesh.creation.icosahedron(), trimesh.creation.icosphere(3), built(samples.gear(15))],
    ids=["icosahedron", "ball", "gear"],
)
def test_symmetric_shapes_are_verified_in_any_pose(mesh):
    assert all(same(mesh, moved(mesh, seed)) for seed in range(5))


def test_a_slightly_rough_copy_is_verified():
    rough = built(samples.airplane()).subdivide()
    rough.vertices += np.random.default_rng(0).normal(0, 0.001, rough.vertices.shape)
    assert same(built(samples.airplane()), moved(rough, 1))


def test_near_relatives_are_not_verified():
    bars = ((1, 0.2, 0.2), (0.5, 0, 0)), ((0.2, 2, 0.2), (1, 1, 0)), ((0.2, 0.2, 3), (1, 2, 1.5))
    hook = built([samples.block(*bar) for bar in bars])
    assert not same(hook, hook.copy().apply_scale((-1, 1, 1)))
    assert not same(built(samples.gear(14)), built(samples.gear(15)))
    assert not same(built(samples.vase()), built(samples.vase()).apply_scale((1, 1, 1.05)))


def test_a_disc_has_only_the_moments_of_order_zero():
    rows, columns = np.indices((SIDE, SIDE)) - SIDE / 2
    disc = Silhouette.of(np.hypot(rows, columns) < 60)
    for feature in (ZERNIKE, FOURIER):
        first, *rest = feature.measure(disc)
        assert max(rest) < 0.15 * first


def test_an_outline_with_a_gap_finds_its_model(model_library, tmp_path):
    heights = np.linspace(0, 1, 40)
    side = 300 * np.column_stack([0.19 + 0.11 * np.sin(6.6 * heights - 0.4), heights])
    outline = np.vstack([side, side[::-1] * (-1, 1), side[:1] - (6, 0)]) + np.array([250, 50])
    sketch = Image.new("RGB", (500, 400), "white")
    ImageDraw.Draw(sketch).line(outline.ravel().tolist(), "black", 3)
    sketch.save(tmp_path / "sketch.png")
    assert model_library.search(ZERNIKE, tmp_path / "sketch.png", "sketch")[0][0] == "vase"


def test_an_empty_sketch_is_refused(model_library, tmp_path):
    Image.new("RGB", (500, 400), "white").save(tmp_path / "sketch.png")
    with pytest.raises(BadRequest, match="sketch is empty"):
        model_library.search(ZERNIKE, tmp_path / "sketch.png", "sketch")
