import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.special import sph_harm_y

from suchlike_model3d import samples
from suchlike_model3d.features.kernels import expand_shells
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.rendering import orbiting, render
from suchlike_model3d.features.voxels import voxel_centres, voxelise
from tests.model3d.shapes import built, model_of, moved, recut

SHAPES = {
    "chair": built(samples.chair()),
    "airplane": built(samples.airplane()),
    "gear": built(samples.gear()),
    "cube": trimesh.creation.box(),
    "nut": trimesh.creation.annulus(0.5, 1, 0.6, sections=6),
    "square table": built([samples.block((1, 1, 0.1), (0, 0, 0.7)), *samples.legs(0.8, 0.8, 0.7)]),
    "tetrahedron": trimesh.convex.convex_hull([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]),
    "zigzag": built([samples.block((2, 1, 0.5), (x, x, 0)) for x in (-0.5, 0.5)]),
}
seeds = st.integers(0, 2**32)


@pytest.mark.parametrize("name", SHAPES)
@settings(max_examples=6, deadline=None, derandomize=True)
@given(seed=seeds)
def test_the_pose_depends_on_the_shape_alone(name, seed):
    original = model_of(SHAPES[name]).posed.vertices
    other = model_of(moved(recut(SHAPES[name]), seed)).posed.vertices
    assert KDTree(other).query(original)[0].max() < 0.01


@settings(max_examples=25, deadline=None, derandomize=True)
@given(seeds)
def test_voxels_cover_a_triangle_and_nothing_far_from_it(seed):
    triangle = trimesh.Trimesh(np.random.default_rng(seed).uniform(-8, 8, (3, 3)), [[0, 1, 2]])
    grid = voxelise(Mesh(np.array(triangle.vertices), np.array(triangle.faces, np.int32)), 16, 8)
    points = trimesh.sample.sample_surface(triangle, 2000, seed=0)[0]
    assert grid[tuple(np.floor(points + 8).astype(int).T)].all()
    centres = voxel_centres(grid)
    closest = trimesh.triangles.closest_point(triangle.triangles.repeat(len(centres), 0), centres)
    assert np.linalg.norm(closest - centres, axis=1).max() < 0.87


def test_a_sphere_renders_as_a_disc_that_bulges_towards_the_viewer():
    view = render(model_of(trimesh.creation.icosphere(4)).posed, orbiting(20, 40), 64, reach=2)
    rows, columns = np.indices((64, 64)) - 31.5
    inside = (squares := rows**2 + columns**2) < 14**2
    assert view.silhouette.sum() == pytest.approx(np.pi * 16**2, rel=0.02)
    assert view.depth[inside] == pytest.approx(-np.sqrt(16**2 - squares[inside]), abs=0.1)
    assert view.lit[24, 27] > 0.95 > 0.5 > view.lit[41, 38]


def test_harmonics_agree_with_scipy():
    polar, azimuth = 0.7, 2.1
    direction = np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)
    sums = expand_shells(2.25 * np.array([direction]), 3, 8)
    degrees, orders = np.indices((9, 9))
    expected = np.sqrt(4 * np.pi) * (-1.0) ** orders * sph_harm_y(degrees, orders, polar, azimuth)
    assert sums == pytest.approx(np.multiply.outer([0, 0.75, 0.25], expected))
