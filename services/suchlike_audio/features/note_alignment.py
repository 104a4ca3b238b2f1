"""How well a hum fits a run of notes: time warping by notes, as a semi-Markov model.

The hum is not cut into notes beforehand. Each *span* between two possible boundaries may be one,
with odds that grow with the onset at its start and shrink with the wavering inside it. A path
sings the notes in turn, one span for each note or pair of notes, and pays for errors of pitch and
of length. It carries its own key and tempo, which follow the singer as a Kalman filter would.
Scores are in nats.
"""

from dataclasses import dataclass

import numpy as np

from suchlike.vectors import Array
from suchlike_audio.features.voice import VOICE_RATE

SHORTEST, LONGEST, BOUNDARY_EVERY, ATTACK, SKIPPED = 3, 80, 3.5, 4, 24
"""In frames. Up to `SKIPPED` at each end of the hum may be no part of the tune."""
NOTE_COST, SKIP_COST = 0.5, 0.3
WAVER_COST, WIDEST_WAVER = 0.25, 2.0
"""For each frame and semitone away from the span's pitch."""
FAINT_ONSET, HOPELESS = 1.5, 7.0
"""A span is not tried if its wavering and the onsets inside it weigh more than `HOPELESS`."""

PITCH_ERROR, BRIEF_ERROR = 0.7, 1.0
"""In semitones: of any note, and more of one that is heard for a single frame."""
REPEAT_ERROR, LEAP_ERROR = 0.8, 0.1
"""The error of a repeated note as a share of a step's, and what each further semitone adds."""
NARROWING, KEY_GAIN = 0.85, 0.5
LENGTH_ERROR, BOUNDARY_ERROR = 0.16, 1.4
"""As a share of the length, and in frames."""
TEMPO_ERROR, TEMPO_LEARNT, TEMPO_MEMORY = 0.25, 55, 4
"""Before the first note; the precision that each second adds; the seconds that count."""
ODD_TEMPO = 12
JOINING_COST = 2.5


@dataclass(frozen=True)
class Hum:
    ends: Array
    """(spans, 2) boundaries, in order of the first. Paths run from 0 to the highest."""
    spans: Array
    """(spans, 8): pitch, log length, odds, the precision of the pitch, of a length that is too
    short and of one too long, and how far the key and the tempo follow the span."""

    @classmethod
    def of(cls, track: Array) -> Hum:
        """From a `sung_track`."""
        edges = _boundaries(track)
        onsets = np.append(track[edges[:-1], 2], 0)
        first, stop = np.triu_indices(len(edges), 1)
        frames = edges[stop] - edges[first]
        crossed = np.cumsum((onsets - FAINT_ONSET).clip(0))
        inside = np.where(stop == first + 1, -np.inf, crossed[stop - 1] - crossed[first])
        tried = (inside < HOPELESS) & (frames >= SHORTEST) & (frames <= LONGEST)
        first, stop, inside = first[tried], stop[tried], inside[tried]
        pitch, wavering, heard = _notes_heard(track, edges[first], edges[stop])

        # A span near an end is tried again as the first or last, of which only a part may be sung.
        before, after, last = edges[first], len(track) - edges[stop], len(edges) - 1
        roles = [before <= SKIPPED, (first > 0) & (stop < last), (after <= SKIPPED) & (first > 0)]
        role, which = np.nonzero(np.array(roles) & (inside + WAVER_COST * wavering < HOPELESS))
        opens, closes = role == 0, role == 2
        first, stop, before, after, pitch, wavering, heard = (
            column[which] for column in (first, stop, before, after, pitch, wavering, heard)
        )
        frames, elapsed = edges[stop] - before, before / VOICE_RATE
        odds = onsets[first] - NOTE_COST - WAVER_COST * wavering
        odds -= SKIP_COST * (opens * before + closes * after)
        precision = ~opens / np.sqrt(PITCH_ERROR**2 + BRIEF_ERROR**2 / (heard + 0.3))
        key_gain = (KEY_GAIN + 0.2 * (1 - KEY_GAIN) / (elapsed + 0.3)) * (heard / 4 + 0.1).clip(
            0, 1
        )
        doubt = 1 / (TEMPO_ERROR**-2 + TEMPO_LEARNT * (elapsed - 0.3).clip(0, TEMPO_MEMORY))
        spread = np.sqrt(doubt + LENGTH_ERROR**2 + (BOUNDARY_ERROR / frames) ** 2)
        whole = role == 1
        fields = [pitch, np.log(frames / VOICE_RATE), odds, precision, whole / spread, 1 / spread]
        fields += [np.where(opens, 1, key_gain), whole * doubt / spread**2]
        ends = np.column_stack([np.where(opens, 0, first), np.where(closes, last, stop)])
        order = np.argsort(ends[:, 0], kind="stable")
        return cls(ends[order], np.column_stack(fields).astype(np.float32)[order])

    def best_score(self) -> float:
        """That of a tune which is exactly what was sung."""
        totals = np.full(self.ends.max() + 1, -np.inf)
        totals[0] = 0
        for (first, stop), odds in zip(self.ends.tolist(), self.spans[:, 2].tolist(), strict=True):
            totals[stop] = max(totals[stop], totals[first] + odds)
        return float(totals[-1])

    def align(self, pitches: Array, seconds: Array, priors: Array) -> tuple[Array, Array]:
        """For each note, the score of the best path that ends on it, and that path's first note.

        A path gains the prior of its first note. None crosses a note whose pitch is NaN.
        """
        from suchlike_audio.features.note_kernels import IMPOSSIBLE, align_notes

        seconds = seconds.clip(1 / VOICE_RATE, LONGEST / VOICE_RATE)
        following, later = np.roll(pitches, -1), np.roll(seconds, -1)
        blend = (pitches * seconds**2 + following * later**2) / (seconds**2 + later**2)
        joining = JOINING_COST + np.log(4 * np.minimum(seconds, later)).clip(-1)
        targets = []
        for pitch, length, cost in ((pitches, seconds, 0), (blend, seconds + later, joining)):
            leap = np.nan_to_num(np.abs(pitch - np.roll(pitches, 1)), nan=2).clip(max=12)
            error = np.where(leap == 0, REPEAT_ERROR, 1 + LEAP_ERROR * (leap - 2))
            costs = np.where(np.isnan(pitch), -IMPOSSIBLE, cost + np.log(error))
            targets.append([NARROWING * np.nan_to_num(pitch), np.log(length), costs, 1 / error])
        scores, tempi, firsts = align_notes(
            self.ends, self.spans, np.array(targets, np.float32), priors.astype(np.float32)
        )
        scores = np.where(scores > IMPOSSIBLE / 2, scores - ODD_TEMPO * tempi**2, -np.inf)
        return scores, firsts.astype(int).clip(0)


def _boundaries(track: Array) -> Array:
    """The frames of the onsets and of both ends, and more where the voice goes on without one."""
    onsets = np.concatenate([[0], 2 + np.flatnonzero(track[2:-2, 2]), [len(track)]])
    shares = np.maximum(np.diff(onsets) // BOUNDARY_EVERY, 1)
    steps = np.concatenate([[0], shares.cumsum()])
    frames = np.interp(np.arange(steps[-1]), steps, onsets).astype(int)
    voiced = np.convolve(track[:, 1], np.ones(3))[2:] > 0
    return np.append(frames[voiced[frames]], len(track))


def _notes_heard(track: Array, firsts: Array, stops: Array) -> tuple[Array, Array, Array]:
    """Each span's pitch, its weighted distance from that, and its weight in frames."""
    ages = np.arange(LONGEST)
    frames = (firsts[:, None] + ages).clip(max=len(track) - 1)
    pitches, heard = track[frames, 0], track[frames, 1] * (ages < (stops - firsts)[:, None])
    weights = heard * ((ages + 0.5) / ATTACK).clip(max=1) + 1e-9
    order = np.argsort(pitches, axis=1)
    running = np.take_along_axis(weights, order, 1).cumsum(axis=1)
    middle = (running < running[:, -1:] / 2).sum(axis=1, keepdims=True)
    median = np.take_along_axis(pitches, np.take_along_axis(order, middle, 1), 1)
    pitch = np.average(pitches, axis=1, weights=weights / (1 + (pitches - median) ** 2))
    wavering = weights * np.abs(pitches - pitch[:, None]).clip(max=WIDEST_WAVER)
    return pitch, wavering.sum(axis=1), heard.sum(axis=1)
