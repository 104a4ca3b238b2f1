"""The picture categories, which the video service also uses on its keyframes."""

from suchlike.feature import Category
from suchlike_image.features.average_color import AverageColor
from suchlike_image.features.color_grid import ColorGrid
from suchlike_image.features.color_layout import ColorLayout
from suchlike_image.features.color_partition import ColorPartition
from suchlike_image.features.edge_density import EdgeDensity
from suchlike_image.features.edge_direction import EdgeDirection
from suchlike_image.features.edge_histogram import EdgeHistogram
from suchlike_image.features.fuzzy_histogram import FuzzyHistogram
from suchlike_image.features.median_color import MedianColor
from suchlike_image.features.quantized import Quantized
from suchlike_image.features.semantic import Semantic

_LOCAL_COLORS = (ColorGrid(), ColorLayout(), ColorPartition())

CATEGORIES = (
    Category(
        "semantic",
        "What it shows",
        {Semantic(): 1.0},
        mix={"image": 1.0, "video": 1.0, "sketch": 1.0, "text": 1.0},
    ),
    Category(
        "globalcolor",
        "The colours of the whole picture",
        {AverageColor(): 0.5, MedianColor(): 0.5, FuzzyHistogram(): 2.0},
    ),
    Category(
        "localcolor",
        "Which colour is where",
        dict.fromkeys(_LOCAL_COLORS, 1.0),
        mix={"image": 0.06, "video": 0.06, "sketch": 0.5},
    ),
    Category(
        "quantized",
        "Which basic colour is where",
        {Quantized(feature, colors): 1.0 for feature in _LOCAL_COLORS for colors in (11, 15)},
        profile="full",
    ),
    Category(
        "edge",
        "Where the outlines are, and which way they run",
        {EdgeDensity(): 1.0, EdgeDirection(): 1.5, EdgeHistogram(): 1.0},
        mix={"image": 0.06, "video": 0.06, "sketch": 0.1},
    ),
)
