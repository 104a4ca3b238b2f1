"""Altered copies of music and of everyday sounds, among recordings that are merely alike."""

from itertools import cycle

import numpy as np

from tests.benchmarks.data import link, read_csv
from tests.benchmarks.suites.audio import FFMPEG, RATE, decoded, encode, under_noise
from tests.benchmarks.usage import run

SECONDS = 24
PIECES, SOUNDS, EACH_NEGATIVE = 30, 25, 6
ALTERATIONS = {
    "mp3.mp3": ("-b:a", "64k"),
    "aac.m4a": ("-b:a", "48k", "-aac_coder", "fast"),
    "opus.opus": ("-b:a", "32k", "-compression_level", "2"),
    "telephone.wav": ("-ar", "8000", "-ac", "1", "-af", "highpass=300"),
    "quieter.ogg": ("-af", "volume=-14dB", "-q:a", "1"),
    "equalised.flac": ("-af", "volume=-9dB,bass=g=8,treble=g=-6"),
    "padded.mp3": ("-af", "adelay=1730:all=1,apad=pad_dur=2", "-q:a", "6"),
    "trimmed.mp3": ("-af", "atrim=start=0.71", "-q:a", "6"),
    "hiss.wav": None,
}


def write_recordings(bench, folder):
    rng = np.random.default_rng(bench.seed)
    # Each seed has its own half of the tracks, and its own fold of the sounds.
    tracks = rng.permutation(sorted(bench.music().rglob("*.ogg"))[bench.seed % 2 :: 2])
    rows = read_csv(bench.data / "sounds/truth.csv")
    sounds = {row["source_id"]: row["file"] for row in rows if row["fold"] == str(bench.seed)}
    sounds = [bench.data / "sounds" / name for name in rng.permutation(list(sounds.values()))]
    turns = cycle(ALTERATIONS.items())
    for family, path in enumerate([*tracks[:PIECES], *sounds[:SOUNDS]]):
        start = 5 * (family < PIECES)
        original = folder / f"{family} original.flac"
        run(*FFMPEG, "-ss", start, "-t", SECONDS, "-i", path, "-sample_fmt", "s16", original)
        outputs = []
        for name, options in (next(turns) for _ in range(1 + family % 3)):
            if name.startswith("trimmed") and family >= PIECES:
                continue  # A bark without its first second is no copy of it.
            if options:
                outputs += [*options, folder / f"{family} {name}"]
            else:
                encode(under_noise(decoded(original), 25, rng), folder / f"{family} {name}")
        if outputs:
            run(*FFMPEG, "-i", original, *outputs)
    for number, path in enumerate(sounds[SOUNDS:]):
        link(path, folder / f"sound{number} unrelated{path.suffix}")

    long = [track for track in tracks if track.stat().st_size > 2e6]
    pieces = (
        _even(decoded(track, "-ss", str(start), "-t", str(SECONDS)))
        for start in (32, 60, 88)
        for track in long
    )
    pieces = (piece for piece in pieces if len(piece) > (SECONDS - 1) * RATE)
    for make in (episodes, sampled, overdubbed, compilation, patched):
        for number in range(EACH_NEGATIVE):
            for part, samples in enumerate(make(pieces, rng)):
                encode(samples, folder / f"{make.__name__}{number}-{part} {make.__name__}.wav")


def _even(samples):
    return samples / (samples.std() + 1e-9) if len(samples) else samples


def _seconds(samples, start, end):
    return samples[int(start * RATE) : int(end * RATE)]


def episodes(pieces, rng):
    """The same 16 s of opening, before 6 s of their own."""
    opening, rest = _seconds(next(pieces), 0, 16), next(pieces)
    return [np.r_[opening, _seconds(rest, start, start + 6)] for start in (0, 12)]


def sampled(pieces, rng):
    """A piece, and one that loops 4 s of it under something else."""
    piece, other = next(pieces), next(pieces)
    return piece, np.resize(_seconds(piece, 10, 14), len(other)) + 0.5 * other


def overdubbed(pieces, rng):
    """A piece, and the same with something as loud over 3 s of it."""
    piece, start = next(pieces), int(rng.uniform(2, 18) * RATE)
    part, mixed = _even(_seconds(next(pieces), 5, 8)), piece.copy()
    mixed[start : start + len(part)] += part * piece[start : start + len(part)].std()
    return piece, mixed


def compilation(pieces, rng):
    one, other = next(pieces), next(pieces)
    return one, other, np.r_[one, other]


def patched(pieces, rng):
    """A piece, and an edit of it that lacks 2 s within."""
    piece, start = next(pieces), rng.uniform(3, 18)
    return piece, np.r_[_seconds(piece, 0, start), _seconds(piece, start + 2, SECONDS)]
