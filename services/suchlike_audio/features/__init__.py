"""The audio descriptors, which the video service also runs on soundtracks."""

from suchlike.feature import Category
from suchlike_audio.features.fingerprint import Fingerprint

CATEGORIES = (
    Category(
        "audiofingerprint",
        "The same recording, and the place in it",
        {Fingerprint(): 1.0},
        mix={"audio": 1.0, "video": 1.0},
    ),
)
