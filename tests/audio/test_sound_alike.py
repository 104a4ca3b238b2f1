import librosa
import numpy as np
import platformdirs
import pytest
from scipy.ndimage import uniform_filter1d
from scipy.signal import butter, sosfilt

from suchlike_audio.features import mel, sound
from suchlike_audio.features.mfcc import coefficients
from suchlike_audio.features.rhythm import onset_strength
from suchlike_audio.features.spectra import moving_mean, spectrogram
from suchlike_audio.features.timbre import Timbre
from suchlike_audio.samples import RATE
from tests.audio.media import Shelf, cut, music, noise, ranked, resampled

TIMES = np.arange(10 * RATE) / RATE


def rumble(seed):
    return 3 * sosfilt(butter(2, 300 + 20 * seed, fs=RATE, output="sos"), noise(10, seed))


def knocks(seed, bpm=100):
    return 2 * noise(10, seed) * np.exp(-40 * ((TIMES + seed / 7) % (60 / bpm)))


def siren(seed):
    hertz = 700 + 40 * seed + 200 * np.sin(2 * np.pi * (0.8 + seed / 20) * TIMES)
    return 0.3 * np.sin(2 * np.pi * np.cumsum(hertz) / RATE) + noise(10, seed) / 50


KINDS = [lambda seed: noise(10, seed), rumble, knocks, siren, lambda seed: cut(music(seed), 0, 10)]


def test_each_kind_of_sound_finds_its_like_at_any_level(tmp_path):
    shelf = Shelf(tmp_path, "timbre", "mfcc")
    for kind in KINDS:
        shelf.add(kind(1))
        shelf.add(kind(2))
    for number, kind in enumerate(KINDS):
        found = shelf.search(kind(3) / 8)
        assert sorted(ranked(found["timbre"])[:2]) == [2 * number, 2 * number + 1]
        # Hiss and knocks of hiss have the same spectrum, which is all that MFCCs see.
        assert ranked(found["mfcc"])[0] // 2 in ((0, 2) if number in (0, 2) else (number,))


def test_rhythm_goes_by_pulse_and_not_by_colour(tmp_path):
    shelf = Shelf(tmp_path, "rhythm")
    for bpm in (70, 100, 160):
        shelf.add(knocks(1, bpm))
    shelf.add(noise(10))
    assert ranked(shelf.search(knocks(2, 102) * np.sin(9000 * TIMES))["rhythm"])[0] == 1
    assert ranked(shelf.search(rumble(2))["rhythm"])[0] == 3


def test_level_does_not_change_timbre():
    samples = resampled(cut(music(1), 0, 5), sound.RATE)
    loud, quiet = (Timbre().extract(sound.Sound(samples * gain)).values for gain in (1, 0.01))
    np.testing.assert_allclose(loud, quiet, atol=0.01)


@pytest.fixture(scope="module")
def block():
    return sound.Sound(resampled(noise(3) / 10 + cut(music(1), 0, 3), sound.RATE))


def test_the_spectrogram_is_librosas(block):
    reference = np.abs(librosa.stft(block.samples, n_fft=2048, hop_length=500)).T / 512
    np.testing.assert_allclose(spectrogram(block.samples, 2048, 500, 1025), reference, atol=1e-5)


@pytest.mark.parametrize("length", [1, 4, 33, 200])
def test_the_moving_mean_is_scipys(block, length):
    for rows in (block.spectrum, block.peaks):
        reference = uniform_filter1d(rows, length, axis=0)
        np.testing.assert_allclose(moving_mean(rows, length), reference, rtol=1e-6, strict=True)


def test_mfccs_and_onsets_are_librosas(block):
    levels = mel.decibels(mel.mel_power(block))
    reference = librosa.feature.mfcc(S=levels.T, n_mfcc=14)[1:].T
    np.testing.assert_allclose(coefficients(levels), reference, atol=0.01)
    reference = librosa.onset.onset_strength(S=levels.T, lag=2, center=False)[2:]
    np.testing.assert_allclose(onset_strength(levels), reference, atol=1e-4)


def test_librosa_is_needed_only_for_the_first_mel_bank(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    first = mel.mel_bank.__wrapped__()
    monkeypatch.delattr(librosa.filters, "mel")
    np.testing.assert_array_equal(mel.mel_bank.__wrapped__(), first)


@pytest.mark.parametrize(("seconds", "starts"), [(9.5, [4.5]), (10.2, [5]), (14, [5, 9])])
def test_the_end_of_a_recording_is_described_too(seconds, starts):
    moments = np.arange(int(seconds * sound.RATE), dtype=np.float32) / sound.RATE
    samples = np.sin(2000 * moments) * ((moments > 6) & (moments < 10))
    assert Timbre().extract(sound.Sound(samples)).times.tolist() == starts
