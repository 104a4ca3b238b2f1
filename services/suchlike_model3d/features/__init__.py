"""The 3D descriptors, by category."""

from suchlike.feature import Category
from suchlike_model3d.features import spherical_harmonics

CATEGORIES = (
    Category(
        "sphericalharmonicslow",
        "The coarse distribution of a model's surface about its centre",
        {spherical_harmonics.LOW: 1.0},
    ),
    Category(
        "sphericalharmonicsdefault",
        "The distribution of a model's surface about its centre",
        {spherical_harmonics.DEFAULT: 1.0},
        mix={"model3d": 1.0},
    ),
    Category(
        "sphericalharmonicshigh",
        "The finer distribution of a model's surface about its centre",
        {spherical_harmonics.HIGH: 1.0},
    ),
)
