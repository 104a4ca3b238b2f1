import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage, special, stats
from trimesh import creation

from suchlike_model3d import samples
from suchlike_model3d.classes import membership, trained
from suchlike_model3d.classes.builtin import SOURCES
from suchlike_model3d.classes.builtin.gear import gear
from suchlike_model3d.classes.builtin.sedan import sedan
from suchlike_model3d.features import CLASS_FEATURES, hid, salient_views
from suchlike_model3d.features.density import kernel_distance
from suchlike_model3d.features.kernels import squared_distances
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.pose import AXIS_MAPS
from tests.model3d.shapes import built, model_of

HID = hid.Hid()


def shipped(name, feature=HID):
    return trained.read(name, None)[feature.collection].astype(np.float32)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(1, 14))
def test_distances_are_euclidean_up_to_the_cut(seed, cut):
    surface = np.zeros((12, 12, 12), bool)
    surface[tuple(np.random.default_rng(seed).integers(12, size=(3, 4)))] = True
    exact = ndimage.distance_transform_edt(~surface).clip(max=cut)
    assert np.sqrt(squared_distances(surface, cut)) == pytest.approx(exact)


def test_reordering_the_axes_only_shuffles_the_cells():
    mesh = model_of(built(samples.airplane())).posed
    cells = hid.histograms(mesh)
    assert cells.sum(axis=1) == pytest.approx(1)
    for axes in AXIS_MAPS[::7]:
        turned = hid.histograms(Mesh(mesh.vertices @ axes, mesh.faces))
        assert np.abs(cells[hid.arrangements()] - turned).max(axis=(1, 2)).min() < 0.02


def test_hid_ranks_by_the_papers_product_of_densities():
    known = hid.lined_up(shipped("sedan")[:5].reshape(5, -1, hid.BINS))
    model = (0.8 * known[0] + 0.2 * known[3]) / hid.WHOLE
    kernels = stats.norm.logpdf(model, known / hid.WHOLE, hid.SIGMA).sum(axis=2)
    joint = (special.logsumexp(kernels, axis=0) - np.log(5)).sum()
    peak = model.size * stats.norm.logpdf(0, 0, hid.SIGMA)
    # Neither the model's arrangement nor those of the samples may matter.
    rows = (hid.WHOLE * model[hid.arrangements()[::9]]).reshape(-1, model.size)
    distances = HID.distances(rows, shipped("sedan")[:5])
    assert distances == pytest.approx((peak - joint) * 2 * hid.SIGMA**2 / len(model), rel=1e-3)


def test_a_far_model_does_not_underflow():
    far = kernel_distance(np.array([[5000.0, 5000.0], [5001.0, 9000.0]]), 0.01)
    assert far == pytest.approx([5000, 5001 + 0.01 * np.log(2)])


def test_an_aerial_does_not_shrink_a_car():
    car = sedan(0.4, 0.3, 0.55, 0.07, 0.5, True)
    aerial = samples.rod((0, 0.4, 0.2), (0, 0.4, 0.7), 0.0005)
    plain, with_aerial = (
        hid.boxed(model_of(built(each)).upright) for each in (car, [*car, aerial])
    )
    assert with_aerial.vertices[: len(plain.vertices)] == pytest.approx(plain.vertices, abs=0.03)


def test_the_42_views_are_spread_evenly():
    directions = np.array([axes[2] for axes in salient_views.cameras()])
    nearest = np.degrees(np.arccos(np.sort(directions @ directions.T)[:, -2]))
    assert nearest == pytest.approx([31.7] * 42, abs=0.1)


@pytest.mark.parametrize("feature", CLASS_FEATURES, ids=lambda feature: feature.name)
def test_what_ships_is_what_the_generators_give(feature):
    """If not, run `python -m suchlike_model3d.make_classes`."""
    assert list(trained.built_in()) == list(SOURCES)
    feature.prepare()
    first = sedan.build(sedan.draw(trained.built_in()["sedan"].samples, seed=0)[0])
    row = feature.extract(first).values
    assert feature.scores(row, shipped("sedan", feature)[:1]) > 0.95
    scores = {name: feature.scores(row, shipped(name, feature))[0] for name in SOURCES}
    assert scores.pop("sedan") > 0.7 > membership.BAR > max(scores.values())


@pytest.mark.parametrize(
    ("member", "washer"),
    [
        (gear(21, 3, 0.2, 0.3, "solid"), creation.annulus(0.48, 1, 0.13)),
        (gear(30, 3, 0.3, 0.25, "solid"), creation.annulus(0.25, 1, 0.3)),
    ],
)
def test_a_washer_is_no_gear_even_without_the_networks(member, washer):
    models = [model_of(built(each)) for each in (member, [washer])]
    rows = {
        feature.collection: np.vstack([feature.extract(model).values for model in models])
        for feature in membership.WEIGHTS
        if not feature.neural
    }
    assert (membership.judge(trained.read("gear", None), rows) > 0).tolist() == [True, False]
