import numpy as np
import pytest
import trimesh

from suchlike_model3d.features import CATEGORIES, spherical_harmonics
from tests.model3d.shapes import model_of, moved, recut

FEATURES = [each for category in CATEGORIES for each in category.features if not each.neural]
each_feature = pytest.mark.parametrize("feature", FEATURES, ids=lambda feature: feature.name)


def test_harmonics_have_the_sizes_of_the_thesis():
    features = spherical_harmonics.LOW, spherical_harmonics.DEFAULT, spherical_harmonics.HIGH
    assert [feature.space.size for feature in features] == [220, 330, 540]


@each_feature
def test_pose_scale_tessellation_and_format_do_not_matter(
    feature, model_library, sample_models, tmp_path
):
    for seed, (name, path) in enumerate(sample_models.items()):
        moved(recut(trimesh.load_mesh(path)), seed).export(tmp_path / "copy.stl")
        found, score, _ = model_library.search(feature, tmp_path / "copy.stl")[0]
        assert found == name
        assert score > 0.9


@each_feature
@pytest.mark.parametrize(
    "corners", [[(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 0, 0), (1, 0, 0), (0.5, 1e-5, 0)]]
)
def test_one_triangle_is_described_and_matches_nothing_well(
    feature, corners, model_library, tmp_path
):
    triangle = trimesh.Trimesh(corners, [[0, 1, 2]])
    triangle.export(tmp_path / "triangle.obj")
    if vectors := feature.extract(model_of(triangle)):
        assert np.isfinite(vectors.values).all()
        found = model_library.search(feature, tmp_path / "triangle.obj")
        assert all(score < 0.5 and not verified for _, score, verified in found)
