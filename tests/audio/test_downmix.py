import numpy as np
import pytest

from suchlike_audio.features.downmix import Downmix
from suchlike_audio.samples import RATE
from tests.audio.media import frame_of

CLOCK = np.arange(2 * RATE) / RATE
CENTRE = (np.sin(2 * np.pi * 80 * CLOCK) + np.sin(2 * np.pi * 440 * CLOCK)) / 10
SIDE = np.sin(2 * np.pi * 290 * CLOCK) / 10


@pytest.mark.parametrize(("width", "wiring"), [(0.5, 1), (3.5, 1), (0, -1), (0.6, -1)])
def test_the_centre_of_a_mix_survives_its_width_and_its_wiring(width, wiring):
    downmix, channels = Downmix(RATE), [CENTRE + width * SIDE, wiring * (CENTRE - width * SIDE)]
    mono = np.concatenate([*downmix.feed(frame_of(channels, RATE, "stereo")), *downmix.finish()])
    assert np.corrcoef(mono, CENTRE)[0, 1] > 0.99
