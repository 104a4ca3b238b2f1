"""Humming"""

import random
import zipfile

import mido
import numpy as np
import soundfile
from scipy.signal import butter, fftconvolve, sosfilt

from suchlike_gateway.evaluation.metrics import summarise
from tests.benchmarks.data import read_csv
from tests.benchmarks.suites.audio import tracks_and_clips
from tests.benchmarks.usage import run

SOUNDFONT = "/usr/share/sounds/sf2/TimGM6mb.sf2"
LEADS, BACKINGS = (0, 11, 40, 53, 56, 65, 71, 73), (0, 4, 24, 48)
BASS, KICK, SNARE, HIHAT = 33, 36, 38, 42
"""General MIDI programs and drums."""
TRIADS = [(root, root + third, root + 7) for root in range(12) for third in (4, 3)]


def hums(bench):
    """Every second singer served for tuning, and the others for the published figures."""
    truth = read_csv(bench.data / "humming/truth.csv")
    singers = sorted({row["singer"] for row in truth})[not bench.quick :: 2]
    return bench.sample([row for row in truth if row["singer"] in singers], quick=30)


def score(bench, library, queries, tunes, label, every=1):
    """`queries` is a folder of recordings, and `tunes` gives each tune's file by its number."""
    rankings = [
        library.ranking(
            library.search(hum=queries / row["query"].split("/")[1]),
            [tunes[row["reference"][5:10]]],
        )
        for row in hums(bench)[::every]
    ]
    figures = summarise(rankings)
    return {
        "Queries": f"{len(rankings)}, {label}",
        "MRR": figures["mrr"],
        "Top-1": figures["success_at_1"],
        "Top-10": figures["success_at_10"],
    }


def scores(bench):
    """Among MIDI tunes

    8 s of singing or humming by 9 people (MIR-QBSH; Jang and students), against its 48 tunes and
    2,000 from the Essen folk songs. Nine other people served for tuning. All start at their tune's
    beginning, which the ranking favours; the second row takes that help away. The last two rows are
    simulated, from every third query. For the laptop, the recording gets an echo as loud as itself
    that dies in 0.4 s, a cut below 250 Hz, and a fan 15 dB down. The whistle is a breathy sine
    around 1.4 kHz that follows the corpus's own pitch labels, in the same room.
    """
    folder = bench.data / "humming"
    others = bench.made("essen", zipfile.ZipFile(folder / "distractors.zip").extractall)
    tunes = {path.stem: path for path in folder.glob("midi/*.mid")}
    labels = {
        row["query"]: np.array(row["midi_pitch_per_32ms"].split(), float)
        for row in read_csv(folder / "pitch.csv")
    }

    def altered(name, change):
        def write(out):
            noise = np.random.default_rng(0)
            for query, pitches in labels.items():
                samples, rate = soundfile.read(path := folder / query)
                soundfile.write(out / path.name, change(samples, rate, pitches, noise), rate)

        return bench.made(f"hums-{name}", write)

    cut = altered("cut", lambda samples, rate, *_: samples[2 * rate :])
    kinds = [
        ("whole", folder / "queries", 1),
        ("without the first 2 s", cut, 1),
        ("at a laptop", altered("laptop", at_a_laptop), 3),
        ("whistled at a laptop", altered("whistled", whistled), 3),
    ]
    with bench.library([*tunes.values(), *others.rglob("*.mid")], categories=["melody"]) as library:
        bench.table(
            score(bench, library, queries, tunes, label, every) for label, queries, every in kinds
        )
        bench.table([library.latency()])


def at_a_laptop(samples, rate, _pitches, noise):
    clock = np.arange(rate // 2) / rate
    room = noise.normal(size=len(clock)) * 1000 ** (-clock / 0.4) * (clock > 0.005)
    room /= np.linalg.norm(room)
    room[0] = 1
    heard = fftconvolve(samples - samples.mean(), room)[: len(samples)]
    fan = sosfilt(butter(1, 500, fs=rate, output="sos"), noise.normal(size=len(samples)))
    heard, fan = sosfilt(butter(2, 250, "highpass", fs=rate, output="sos"), [heard, fan])
    heard += fan / fan.std() * heard.std() * 10 ** (-15 / 20)
    return 0.8 * heard / np.abs(heard).max()


def whistled(samples, rate, pitches, noise):
    clock, labelled = np.arange(len(samples)) / rate, 0.032 * (np.arange(len(pitches)) + 0.5)
    voiced = pitches > 0
    semitones = np.interp(clock, labelled[voiced], pitches[voiced] - np.median(pitches[voiced]))
    tone = np.sin(2 * np.pi * np.cumsum(1400 * 2 ** (semitones / 12)) / rate)
    breathy = np.interp(clock, labelled, voiced) * (tone + noise.normal(0, 0.1, len(tone)))
    return at_a_laptop(breathy, rate, pitches, noise)


def recordings(bench):
    """Among recordings

    The same queries against the 48 tunes as FluidSynth plays them with chords, bass and drums, on
    seeded instruments and in seeded keys, among 2.4 hours of Debian's game music. The lead has
    the highest MIDI velocity, but the strings that back a quarter of the tunes are louder than it.
    A sung lead in a dense mix is not measured.
    """
    folder = bench.data / "humming"
    rendered = render(bench)
    tunes = {path.stem: path for path in rendered.glob("*.wav")}
    _, tracks, _ = tracks_and_clips(bench)
    with bench.library([*tunes.values(), *tracks], categories=["melody"]) as library:
        bench.table([score(bench, library, folder / "queries", tunes, "whole")])


def render(bench):
    def play(out):
        chance = random.Random(bench.seed)
        for path in sorted((bench.data / "humming/midi").glob("*.mid")):
            arrange(path, chance).save(arranged := out / path.name)
            options = ("-ni", "-g", 0.5, "-r", 22050, "-F", arranged.with_suffix(".wav"))
            run("fluidsynth", *options, SOUNDFONT, arranged)

    return bench.made(f"tunes-rendered-{bench.seed}", play)


def arrange(path, chance):
    """The tune over a rock beat, with the triad that fits each second best, and its root."""
    now, held, lead = 0.0, {}, []
    for message in mido.MidiFile(path):
        now += message.time
        if message.type in ("note_on", "note_off") and message.note in held:
            lead.append((held.pop(message.note), now, message.note))
        if message.type == "note_on" and message.velocity:
            held[message.note] = now
    shift = 69 + chance.randint(-5, 5) - round(np.median([pitch for *_, pitch in lead]))
    notes = [(start, end, 0, pitch + shift, 100) for start, end, pitch in lead]
    for second in range(int(now)):
        heard = np.zeros(12)
        for start, end, pitch in lead:
            heard[(pitch + shift) % 12] += max(min(end, second + 1) - max(start, second), 0)
        chord = max(TRIADS, key=lambda triad: heard[np.mod(triad, 12)].sum())
        notes += [(second, second + 0.95, 1, 53 + (pitch - 53) % 12, 70) for pitch in chord]
        for beat, drum in [(second, KICK), (second + 0.5, SNARE)]:
            notes += [(beat, beat + 0.45, 2, 36 + chord[0], 90), (beat, beat + 0.1, 9, drum, 90)]
            notes += [(at, at + 0.1, 9, HIHAT, 70) for at in (beat, beat + 0.25)]

    programs = (chance.choice(LEADS), chance.choice(BACKINGS), BASS)
    track = mido.MidiTrack(
        mido.Message("program_change", channel=channel, program=program)
        for channel, program in enumerate(programs)
    )
    events = [
        (round(1000 * at), force, channel, pitch)
        for start, end, channel, pitch, velocity in notes
        if end - start > 0.002
        for at, force in [(start, velocity), (end, 0)]
    ]
    last = 0
    for tick, force, channel, pitch in sorted(events):
        track.append(
            mido.Message("note_on", channel=channel, note=pitch, velocity=force, time=tick - last)
        )
        last = tick
    return mido.MidiFile(ticks_per_beat=500, tracks=[track])


PARTS = [scores, recordings]
