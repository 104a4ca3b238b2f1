import librosa
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suchlike.vectors import objects_of
from suchlike_audio.features.cens import SMOOTHING, statistics
from suchlike_audio.features.pitch_classes import BASS, MELODY, profiles, semitones
from suchlike_audio.features.sound import RATE, Sound
from suchlike_audio.features.spectra import unit
from suchlike_audio.features.warping import warp
from suchlike_audio.samples import REED
from tests.audio.media import Shelf, cut, music, noise, noisy, ranked, tune

FEATURES = ["cens", "hpcp", "hpcp_average_2s", "hpcp_average_3s", "cens_melody", "hpcp_bass"]
PIECE = 3


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    shelf = Shelf(tmp_path_factory.mktemp("versions"), *FEATURES)
    for seed in range(6):
        shelf.add(music(seed))
    shelf.add(noise(20))
    return shelf


@pytest.mark.parametrize(("semitones", "tempo"), [(0, 1), (3, 1.25), (-2, 0.8), (1.4, 1.1)])
def test_a_version_in_another_key_tempo_and_voice_comes_first(shelf, semitones, tempo):
    original = tune(PIECE)
    cover = music(PIECE, key=original.key + semitones, bpm=original.bpm * tempo, partials=REED)
    found = shelf.search(noisy(cut(cover, 4 / tempo, 16 / tempo), 10))
    for name in FEATURES:
        assert ranked(found[name])[0] == PIECE, name
        assert not found[name].verified.any()
    assert found["cens"].at[0] == pytest.approx(4, abs=1)
    unrelated = found["cens"].scores[objects_of(found["cens"].segments) != PIECE]
    assert found["cens"].scores[0] > 0.6 > unrelated.max()


def test_noise_has_no_harmony_to_match(shelf):
    assert shelf.search(noise(10, seed=1)) == {}


def test_more_like_this_uses_the_stored_frames(shelf):
    for like in [(PIECE, None), (PIECE, 1)]:
        found = shelf.search(like=like)
        assert {ranked(matches)[0] for matches in found.values()} == {PIECE}
        assert found["cens"].at[0] == pytest.approx(10 * (like[1] or 0), abs=0.5)


def tones(*pitches):
    hertz = librosa.midi_to_hz(np.array(pitches))[:, None]
    return Sound(np.sin(2 * np.pi * hertz * np.arange(RATE) / RATE).sum(axis=0).astype("f4") / 4)


@pytest.mark.parametrize("tuning", [0, -0.35, 0.3])
def test_a_chord_lights_its_pitch_classes_whatever_the_tuning(tuning):
    chroma = semitones(profiles(tones(50 + tuning, 66 + tuning, 81 + tuning))).sum(axis=0)
    reference = librosa.feature.chroma_stft(y=tones(50, 66, 81).samples, sr=RATE, tuning=0)
    assert set(np.argsort(chroma)[-3:]) == set(np.argsort(reference.sum(axis=1))[-3:]) == {2, 6, 9}


def test_the_bands_split_at_middle_c():
    chord = tones(50, 66)
    assert semitones(profiles(chord, BASS)).sum(axis=0).argmax() == 2
    assert semitones(profiles(chord, MELODY)).sum(axis=0).argmax() == 6


def test_cens_is_librosas():
    chroma = np.random.default_rng(0).random((40, 12)) ** 4
    reference = librosa.feature.chroma_cens(
        C=chroma.T, bins_per_octave=12, win_len_smooth=SMOOTHING
    )
    np.testing.assert_allclose(unit(statistics(chroma)), reference.T, atol=1e-5)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 20), st.floats(0.55, 1.9))
def test_warping_finds_where_a_stretched_passage_starts(start, tempo):
    recording = np.eye(70, dtype=np.float32)
    passage = recording[(start + tempo * np.arange(20)).astype(int)]
    scores = warp((passage @ recording.T)[:, None], penalty=0.0)[0]
    assert scores.argmax() == start
    assert scores[start] == pytest.approx(1, abs=0.06)
