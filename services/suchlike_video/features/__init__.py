"""The video categories: those of pictures and of sound, and the ones that need moving pictures."""

from suchlike.feature import Category
from suchlike_audio.features import CATEGORIES as SOUND_CATEGORIES
from suchlike_image.features import CATEGORIES as PICTURE_CATEGORIES
from suchlike_video.features.motion import BackgroundMotion, ForegroundMotion
from suchlike_video.features.signature import Signature
from suchlike_video.features.subtitles import Subtitles

CATEGORIES = (
    *PICTURE_CATEGORIES,
    *SOUND_CATEGORIES,
    Category("copy", "The same footage", {Signature(): 1.0}, mix={"image": 1.0, "video": 1.0}),
    Category(
        "motion",
        "Which way things move, and which way the background does",
        {ForegroundMotion(): 1.0, BackgroundMotion(): 1.0},
        mix={"motion": 1.0},
    ),
    Category("metadata", "Words in names, tags and subtitles", {Subtitles(): 1.0}, {"text": 1.0}),
)
