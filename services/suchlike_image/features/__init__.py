"""The picture categories, which the video service also uses on its keyframes."""

from suchlike.feature import Category
from suchlike_image.features.average_color import AverageColor
from suchlike_image.features.color_grid import ColorGrid
from suchlike_image.features.color_layout import ColorLayout
from suchlike_image.features.color_partition import ColorPartition
from suchlike_image.features.color_sketch import ColorSketch
from suchlike_image.features.copies import Copy
from suchlike_image.features.edge_density import EdgeDensity
from suchlike_image.features.edge_direction import EdgeDirection
from suchlike_image.features.edge_histogram import EdgeHistogram
from suchlike_image.features.fuzzy_histogram import FuzzyHistogram
from suchlike_image.features.hog_bag import HogBag
from suchlike_image.features.keypoint_bag import KeypointBag
from suchlike_image.features.median_color import MedianColor
from suchlike_image.features.quantized import Quantized
from suchlike_image.features.semantic import Semantic

_COLOR_SKETCH = ColorSketch()
_LOCAL_COLORS = (ColorGrid(), ColorLayout(), ColorPartition())

CATEGORIES = (
    Category(
        "semantic",
        "What it shows",
        {Semantic(): 1.0},
        mix={"image": 1.0, "video": 1.0, "sketch": 1.0, "text": 1.0},
    ),
    Category(
        "copy",
        "The same picture, however it was altered",
        {Copy(): 1.0},
        mix={"image": 1.0, "video": 1.0},
    ),
    Category(
        "colorsketch",
        "Looks like this rough painting, give or take size, place and shade",
        {_COLOR_SKETCH: 1.0},
        mix={"image": 4.0, "sketch": 2.0},
    ),
    Category(
        "globalcolor",
        "The colours of the whole picture",
        {AverageColor(): 0.5, MedianColor(): 0.5, FuzzyHistogram(): 2.0},
    ),
    Category(
        "localcolor",
        "Which colour is where",
        {**dict.fromkeys(_LOCAL_COLORS, 1.0), _COLOR_SKETCH: 6.0},
        mix={"image": 0.06, "video": 0.06},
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
        {EdgeDensity(): 0.5, EdgeDirection(): 2.5, EdgeHistogram(): 0.5},
        mix={"image": 0.06, "video": 0.06, "sketch": 0.4},
    ),
    Category(
        "localfeatures",
        "Made of the same small details, by 512 visual words",
        {KeypointBag(512): 1.75, HogBag(512): 1.0},
        profile="full",
    ),
    Category(
        "localfeatures_fast",
        "Made of the same small details, by 256 visual words",
        {KeypointBag(256): 1.75, HogBag(256): 1.0},
        profile="full",
    ),
)
