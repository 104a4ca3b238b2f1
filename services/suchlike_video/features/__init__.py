"""The video categories: those of pictures and of sound, and the ones that need moving pictures."""

from dataclasses import replace

from suchlike.feature import Category
from suchlike_audio.features import CATEGORIES as SOUND_CATEGORIES
from suchlike_image.features import CATEGORIES as PICTURE_CATEGORIES
from suchlike_video.features.motion import BackgroundMotion, ForegroundMotion
from suchlike_video.features.signature import Signature
from suchlike_video.features.subtitles import Subtitles

CATEGORIES = (
    *(
        replace(category, features={**category.features, Signature(): 1.0})
        if category.name == "copy"
        else category
        for category in PICTURE_CATEGORIES
    ),
    *SOUND_CATEGORIES,
    Category(
        "motion",
        "Which way things move, and which way the background does",
        {ForegroundMotion(): 1.0, BackgroundMotion(): 1.0},
        mix={"motion": 1.0},
    ),
    Category("metadata", "Words in names, tags and subtitles", {Subtitles(): 1.0}, {"text": 1.0}),
)
