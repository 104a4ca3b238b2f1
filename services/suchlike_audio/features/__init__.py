"""The audio descriptors, which the video service also runs on soundtracks."""

from suchlike.feature import Category
from suchlike_audio.features.cens import Cens
from suchlike_audio.features.fingerprint import Fingerprint
from suchlike_audio.features.hpcp import Hpcp
from suchlike_audio.features.hpcp_average import HpcpAverage
from suchlike_audio.features.melody import Melody
from suchlike_audio.features.mfcc import Mfcc
from suchlike_audio.features.pitch_classes import BASS, MELODY
from suchlike_audio.features.rhythm import Rhythm
from suchlike_audio.features.timbre import Timbre

_CENS = Cens()

# In a video term the picture should lead, so the sound counts for less there.
CATEGORIES = (
    Category(
        "audiofingerprint",
        "The same recording, and the place in it",
        {Fingerprint(): 1.0},
        mix={"audio": 1.0, "video": 1.0},
    ),
    Category(
        "version",
        "The same piece, whatever its key, tempo and instruments",
        {_CENS: 1.0},
        mix={"audio": 2.0},
    ),
    Category(
        "timbre",
        "Sound of the same kind, music or not",
        {Timbre(): 1.0},
        mix={"audio": 1.0, "video": 0.2},
    ),
    Category("rhythm", "A like pulse and tempo", {Rhythm(): 1.0}, mix={"audio": 0.2}),
    Category("melody", "A tune that is hummed, sung or whistled", {Melody(): 1.0}, {"hum": 1.0}),
    Category(
        "audiomatching",
        "The same piece, the more so if it also sounds alike",
        {_CENS: 2.0, Hpcp(): 1.0, Mfcc(): 0.5},
    ),
    Category(
        "audiomatching_bass",
        "The same bass line, below middle C",
        {Cens("cens_bass", BASS): 2.0, Hpcp("hpcp_bass", BASS): 1.0},
        profile="full",
    ),
    Category(
        "audiomatching_melody",
        "The same upper voices, from middle C",
        {Cens("cens_melody", MELODY): 2.0, Hpcp("hpcp_melody", MELODY): 1.0},
        profile="full",
    ),
    Category(
        "hpcpaverage",
        "The same run of chords, seen coarsely",
        {HpcpAverage(2): 1.5, HpcpAverage(3): 0.75},
        profile="full",
    ),
)
