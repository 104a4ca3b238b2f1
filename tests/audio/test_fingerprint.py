import numpy as np
import pytest
from scipy.signal import butter, fftconvolve, sosfilt

from suchlike.vectors import Matches, objects_of, positions_of
from suchlike_audio.features import fingerprint
from suchlike_audio.features.synthesis import synthesise
from suchlike_audio.samples import RATE, REED
from tests.audio.media import Shelf, cut, music, noise, noisy, ranked, resampled, tune

SONG, OFFSET = 2, 8.3


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    shelf = Shelf(tmp_path_factory.mktemp("fingerprint"), "fingerprint")
    for seed in range(5):
        shelf.add(music(seed))
    shelf.add(np.zeros(5 * RATE))
    return shelf


def find(shelf, samples=None, **options):
    """The verified matches, which are all that the category alone returns."""
    found = shelf.search(samples, **options)["fingerprint"]
    sure = found.verified
    return Matches.of(found.segments[sure], found.scores[sure], found.at[sure], True)


def by_phone(samples):
    room = noise(0.4) * np.logspace(0, -3, int(0.4 * RATE))
    room[0] = np.linalg.norm(room)
    heard = sosfilt(
        butter(4, (300, 3400), "band", fs=RATE, output="sos"), fftconvolve(samples, room)
    )
    return heard[: len(samples)] / np.abs(heard).max()


CLIPS = {
    "clean": lambda: cut(music(SONG), OFFSET, 3),
    "one second": lambda: cut(music(SONG), OFFSET, 1.2),
    "very quiet": lambda: cut(music(SONG), OFFSET, 3) / 300,
    "noise as loud as the music": lambda: noisy(cut(music(SONG), OFFSET, 5), 0),
    "phone": lambda: by_phone(cut(music(SONG), OFFSET, 5)),
    "5% faster": lambda: resampled(cut(music(SONG), OFFSET, 10), RATE / 1.05),
    "8% slower, in noise": lambda: noisy(resampled(cut(music(SONG), OFFSET, 10), RATE / 0.92), 5),
    "a semitone up": lambda: cut(music(SONG, key=tune(SONG).key + 1), OFFSET, 10),
    "tempo alone": lambda: cut(music(SONG, bpm=tune(SONG).bpm * 1.1), OFFSET / 1.1, 10),
}


@pytest.mark.parametrize("damage", CLIPS)
def test_finds_the_recording_and_the_place_and_nothing_else(shelf, damage):
    matches = find(shelf, CLIPS[damage]())
    assert ranked(matches) == [SONG]
    assert matches.at[0] == pytest.approx(OFFSET, abs=0.1)


@pytest.mark.parametrize(
    "absent",
    [lambda: cut(music(20), 3, 10), lambda: cut(music(21), 9, 3), lambda: noise(5)],
    ids=["10 s", "3 s", "noise"],
)
def test_returns_nothing_for_what_is_not_there(shelf, absent):
    assert not ranked(find(shelf, absent()))


@pytest.mark.parametrize(
    ("start", "seconds", "segments"), [(8.3, 14, [0, 1, 2]), (10, 10, [1]), (19, 3, [1, 2])]
)
def test_marks_each_segment_covered_and_first_the_one_it_starts_in(shelf, start, seconds, segments):
    matches = find(shelf, cut(music(0), start, seconds))
    here = np.abs(matches.at - start) < 0.05
    assert positions_of(matches.segments[here]).tolist() == segments
    assert here[0]
    assert int(matches.at[0] // 10) == segments[0]


def test_silence_before_the_clip_counts_towards_where_it_begins(shelf):
    matches = find(shelf, np.concatenate([np.zeros(14 * RATE), cut(music(0), 22, 4)]))
    assert matches.at[0] == pytest.approx(8, abs=0.1)
    assert positions_of(matches.segments)[0] == 0


def test_finds_each_recording_of_a_mix(shelf):
    mix = np.concatenate([cut(music(1), 2, 15), cut(music(3), 5, 15)])
    assert sorted(ranked(find(shelf, mix))) == [1, 3]


def test_more_like_this_verifies_from_stored_data(shelf):
    matches = find(shelf, like=(3, 1))
    assert ranked(matches) == [3]
    assert matches.at[0] == pytest.approx(10, abs=0.05)
    assert shelf.search(like=(5, None)) == {}


def test_a_large_library_offers_what_noise_leaves_unverified(shelf, monkeypatch):
    for name, value in {"MANY_ROWS": 0, "SAFETY": np.inf, "NOISY": np.inf}.items():
        monkeypatch.setattr(fingerprint, name, value)
    found = shelf.search(CLIPS["noise as loud as the music"]())["fingerprint"]
    assert (ranked(found), found.verified.any()) == ([SONG], False)
    assert found.at[0] == pytest.approx(OFFSET, abs=0.3)


def test_looks_up_in_one_batch(shelf, monkeypatch):
    store, batches = shelf.runtime.store, []
    nearest = store.nearest
    monkeypatch.setattr(store, "nearest", lambda *given: batches.append(given) or nearest(*given))
    find(shelf, cut(music(SONG), OFFSET, 5))
    assert len(batches) == 1


def test_finds_every_copy_and_the_cleanest_first(tmp_path):
    shelf = Shelf(tmp_path, "fingerprint")
    original = cut(music(1), 0, 5)
    for copy in range(45):
        shelf.add(original if copy == 30 else original + noise(5, copy) / 4)
    found = ranked(find(shelf, cut(original, 0.5, 4)))
    assert (found[0], len(found)) == (30, 45)


def test_a_sound_shorter_than_a_shingle_is_found(tmp_path):
    shelf = Shelf(tmp_path, "fingerprint")
    for seed in range(3):
        shelf.add(cut(music(seed, partials=REED), 1, 0.9))
    assert ranked(find(shelf, cut(music(1, partials=REED), 1, 0.9))) == [1]


def test_unrelated_bangs_are_not_the_same_recording(tmp_path):
    def bangs(seed):
        return np.tile(np.exp(-np.arange(RATE) / 800), 4) * noise(4, seed) * 2

    shelf = Shelf(tmp_path, "fingerprint")
    for seed in range(6):
        shelf.add(bangs(seed))
    assert set(objects_of(find(shelf, bangs(4)).segments)) == {4}


@pytest.mark.parametrize(("semitones", "tempo"), [(0, 1), (1, 1.06)])
def test_another_performance_is_not_the_same_recording(shelf, semitones, tempo):
    notes = tune(SONG, key=tune(SONG).key + semitones, bpm=tune(SONG).bpm * tempo).notes()
    random = np.random.default_rng(0)
    notes["start"] += 0.15 * np.sin(notes["start"]) + random.normal(0, 0.03, len(notes))
    notes["level"] *= random.uniform(0.5, 1.3, len(notes))
    assert not ranked(find(shelf, synthesise(notes, 5, 12 * RATE, RATE, REED, decay=0.8)))
