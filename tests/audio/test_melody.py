import io

import mido
import numpy as np
import pytest
from PIL import Image

from suchlike.errors import BadRequest, TooLarge, Unreadable
from suchlike.index import Index
from suchlike.previews import Previews
from suchlike.service import Source
from suchlike.vectors import segment_keys
from suchlike_audio.features import sound
from suchlike_audio.features.melody import Melody
from suchlike_audio.features.voice import sung_track
from suchlike_audio.midi import read_midi
from suchlike_audio.samples import MELODY, RATE
from suchlike_audio.service import SERVICE
from tests.audio.media import Shelf, music, noise, ranked, resampled, tune

SCORE, RECORDING, START = 3, 9, 11.0


def write_midi(path, notes, *first):
    """One track for each voice, at a tick a millisecond."""
    tracks = [mido.MidiTrack(first)]
    for voice in np.unique(notes["voice"]).tolist():
        events = sorted(
            (round(1000 * time), velocity, int(pitch))
            for start, end, pitch, _, _ in notes[notes["voice"] == voice].tolist()
            for time, velocity in [(start, 80), (end, 0)]
        )
        waits = np.diff([tick for tick, _, _ in events], prepend=0).tolist()
        tracks.append(
            mido.MidiTrack(
                mido.Message("note_on", channel=voice, note=pitch, velocity=velocity, time=wait)
                for wait, (_, velocity, pitch) in zip(waits, events, strict=True)
            )
        )
    mido.MidiFile(ticks_per_beat=500, tracks=tracks).save(path)
    return path


def hum(seed, start, seconds=8, semitones=-17.4, slowness=1.0, partials=(1, 0.6, 0.3), slip=None):
    """The tune's melody, a little out of tune, with vibrato and a breath after each note."""
    notes = tune(seed).notes()
    notes = notes[notes["voice"] == MELODY]
    pitches = notes["pitch"] + semitones + np.random.default_rng(0).normal(0, 0.25, len(notes))
    clock = np.arange(int(seconds * RATE)) / RATE
    times = start + clock / slowness
    sung = np.searchsorted(notes["start"], times, side="right") - 1
    contour = pitches[sung] + 0.2 * np.sin(2 * np.pi * 5.5 * clock)
    if slip:
        contour[(clock > slip) & (clock < slip + 0.2)] -= 12
    phase = 2 * np.pi * np.cumsum(440 * 2 ** ((contour - 69) / 12)) / RATE
    voice = sum(level * np.sin(order * phase) for order, level in enumerate(partials, 1))
    return np.where(times < notes["end"][sung] - 0.04, voice / 3, 0) + noise(seconds) / 6


@pytest.fixture(scope="module")
def shelf(tmp_path_factory):
    shelf = Shelf(folder := tmp_path_factory.mktemp("melody"), "melody")
    for seed in range(8):
        shelf.add(write_midi(folder / "tune.mid", tune(seed).notes()))
    for seed in range(8, 12):
        shelf.add(music(seed))
    shelf.add(np.zeros(6 * RATE))
    return shelf


MANNERS = {
    "hummed low": {},
    "slowly": {"slowness": 1.4},
    "quickly": {"slowness": 0.72},
    "briefly": {"seconds": 4},
    "whistled": {"semitones": 15.3, "partials": [1]},
    "with an octave slip": {"slip": 3.0},
    "through a small microphone": {"semitones": -24, "partials": (0.05, 0.7, 0.6, 0.4)},
}


@pytest.mark.parametrize("seed", [SCORE, RECORDING])
@pytest.mark.parametrize("manner", MANNERS)
def test_a_hum_finds_the_tune_and_the_place(shelf, manner, seed):
    matches = shelf.search(hum(seed, START, **MANNERS[manner]), term="hum")["melody"]
    assert ranked(matches)[0] == seed
    assert matches.at[0] == pytest.approx(START, abs=0.6)


def described(shelf, samples):
    feature, runtime = Melody(), shelf.runtime
    index = Index(runtime.store, runtime.blobs, "melody", shelf.versions["melody"], feature.space)
    clip = sound.Sound(resampled(samples.astype(np.float32), sound.RATE))
    return feature.describe(clip, "hum"), index


def test_scores_the_segments_that_another_term_found(shelf):
    matches = Melody().score(*described(shelf, hum(SCORE, START)), segment_keys([1, SCORE], [1, 1]))
    assert ranked(matches) == [SCORE, 1]
    assert matches.at[0] == pytest.approx(START, abs=0.6)


def test_looks_up_in_one_batch(shelf, monkeypatch):
    store, batches = shelf.runtime.store, []
    nearest = store.nearest
    monkeypatch.setattr(store, "nearest", lambda *given: batches.append(given) or nearest(*given))
    shelf.search(hum(SCORE, 0), term="hum")
    assert len(batches) == 1


def test_returns_only_the_best_objects_that_were_asked_for(shelf):
    query, index = described(shelf, hum(SCORE, START))
    many, few = (ranked(Melody().find(query, index, limit)) for limit in (100, 3))
    assert len(many) > 3
    assert few == many[:3]


TUNELESS = {
    "noise": noise(6),
    "one note": np.sin(np.arange(6 * RATE) / 15) / 2,
    "one second": hum(1, 0, seconds=1),
    "a few beeps": hum(1, 0, seconds=5) * (np.arange(5 * RATE) % RATE < 0.28 * RATE),
}


@pytest.mark.parametrize("clip", TUNELESS)
def test_a_clip_without_a_tune_says_so(shelf, clip):
    with pytest.raises(BadRequest, match="no tune"):
        shelf.search(TUNELESS[clip], term="hum")


def test_a_soft_note_is_heard_in_noise():
    pitches = np.repeat([55, 50, 57], RATE)
    phase = 2 * np.pi * np.cumsum(440 * 2 ** ((pitches - 69) / 12)) / RATE
    voice = np.repeat([0.5, 0.11, 0.5], RATE) * np.sin(phase) + noise(3)
    track, _ = sung_track(resampled(voice.astype(np.float32), sound.RATE))
    assert np.median(track[40:56, 0]) == pytest.approx(50, abs=0.5)


@pytest.mark.parametrize("pitch", [40, 57.3, 76, 98])
def test_the_pitch_of_a_note_is_right_from_bass_to_whistle(pitch):
    phase = 2 * np.pi * 440 * 2 ** ((pitch - 69) / 12) * np.arange(2 * RATE) / RATE
    note = np.concatenate([np.zeros(RATE), np.sin(phase) + np.sin(2 * phase) / 2])
    track, start = sung_track(resampled(note.astype(np.float32), sound.RATE))
    assert start == pytest.approx(1, abs=0.07)
    assert np.median(track[:, 0]) == pytest.approx(pitch, abs=0.1)


def test_a_midi_file_is_audio_with_a_picture_and_a_sound(tmp_path):
    title = mido.MetaMessage("track_name", name="Für".encode().decode("latin-1"))
    path = write_midi(tmp_path / "misnamed.mp3", tune(2).notes(), title)
    shelf = Shelf(tmp_path, "cens", "timbre")
    assert SERVICE.recognises(Source(path))
    metadata = shelf.add(path).metadata
    assert (metadata["title"], metadata["format"]) == ("Für", "midi")
    assert metadata["duration"] == pytest.approx(tune(2).notes()["end"].max(), abs=0.01)
    assert Image.open(io.BytesIO(Previews(shelf.runtime.blobs, 0).best().jpeg)).entropy() > 2

    shelf.add(music(4))
    shelf.add(music(2, key=63))
    (tmp_path / "heard.mp3").write_bytes(SERVICE.excerpt(Source(path), 6, 20).content)
    matches = shelf.search(tmp_path / "heard.mp3")["cens"]
    assert ranked(matches)[:2] in ([0, 2], [2, 0])
    assert matches.at[0] == pytest.approx(6, abs=0.5)
    assert sorted(ranked(shelf.search(path)["cens"])[:2]) == [0, 2]


def test_midi_times_follow_the_tempo_map_and_drums_are_left_out(tmp_path):
    notes = tune(2).notes()
    notes["voice"][notes["voice"] != MELODY] = 9
    change = mido.MetaMessage("set_tempo", tempo=250_000, time=4000)
    read, _ = read_midi(write_midi(tmp_path / "a.mid", notes, change))
    starts = notes["start"][notes["voice"] == MELODY]
    np.testing.assert_allclose(read["start"], np.minimum(starts, 2 + starts / 2), atol=0.001)


def test_a_bad_midi_file_fails_with_the_reason(tmp_path):
    notes, path = tune(2).notes(), tmp_path / "a.mid"
    path.write_bytes(write_midi(path, notes).read_bytes()[:300])
    with pytest.raises(Unreadable, match="truncated"):
        read_midi(path)
    with pytest.raises(Unreadable, match="no pitched notes"):
        read_midi(write_midi(path, notes[:0]))
    notes["end"][-1] = 100_000
    with pytest.raises(TooLarge, match="hours"):
        read_midi(write_midi(path, notes))
