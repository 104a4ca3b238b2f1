"""The 3D descriptors, by category."""

from suchlike.feature import Category
from suchlike_model3d.features import spherical_harmonics
from suchlike_model3d.features.class_features import Relief, Semantic, Views
from suchlike_model3d.features.density import Density
from suchlike_model3d.features.hid import Hid
from suchlike_model3d.features.lightfield_fourier import LightFieldFourier
from suchlike_model3d.features.lightfield_zernike import LightFieldZernike
from suchlike_model3d.features.salient_views import SalientViews
from suchlike_model3d.features.same_shape import SameShape

RELIEF, ZERNIKE, FOURIER = Relief(), LightFieldZernike(), LightFieldFourier()

CATEGORIES = (
    Category(
        "shape",
        "A model's form, in any pose",
        {Views(): 1.0, RELIEF: 1.0},
        mix={"model3d": 1.0, "class": 1.0},
    ),
    Category("relief", "The part of `shape` that needs no neural network", {RELIEF: 1.0}),
    Category("copy", "The same shape in another file", {SameShape(): 1.0}, mix={"model3d": 1.0}),
    Category(
        "semantic",
        "What it shows",
        {Semantic(): 1.0},
        mix={"image": 1.0, "sketch": 1.0, "text": 1.0, "model3d": 1.5, "class": 2.0},
    ),
    Category(
        "hid",
        "How near a model's surface is in each part of its box",
        {Hid(): 1.0},
        mix={"class": 0.4},
    ),
    Category(
        "salientviews",
        "The small details of a model's range images",
        {SalientViews(): 1.0},
        profile="full",
    ),
    Category(
        "lightfield",
        "A model's silhouettes",
        {ZERNIKE: 2.5, FOURIER: 1.0},
        mix={"sketch": 0.05},
    ),
    Category("lightfieldzernike", "The areas of a model's silhouettes", {ZERNIKE: 1.0}),
    Category("lightfieldfourier", "The outlines of a model's silhouettes", {FOURIER: 1.0}),
    Category(
        "sphericalharmonicslow",
        "The coarse distribution of a model's surface about its centre",
        {spherical_harmonics.LOW: 1.0},
    ),
    Category(
        "sphericalharmonicsdefault",
        "The distribution of a model's surface about its centre",
        {spherical_harmonics.DEFAULT: 1.0},
    ),
    Category(
        "sphericalharmonicshigh",
        "The finer distribution of a model's surface about its centre",
        {spherical_harmonics.HIGH: 1.0},
    ),
)

CLASS_FEATURES = list(
    dict.fromkeys(one for kind in CATEGORIES for one in kind.features if isinstance(one, Density))
)
