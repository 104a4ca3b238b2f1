"""Synthetic feature files, derived from real ones without being copies of any."""

from collections import defaultdict
from functools import cached_property

import numpy as np

from suchlike.vectors import Rows
from suchlike_audio.features import fingerprint, peak_cepstra
from suchlike_image.features import copies, keypoint_words

OWN_SHARE, OTHERS = 0.6, 3
KEYPOINTS, KEYPOINT_SHARE = 2_000_000, 0.9
WIDEST_SHIFT = 30


class Reel:
    """The real objects end to end, in a loop. One that has no duration takes a second."""

    def __init__(self, files, spaces, rng):
        self._spaces, self._rng = spaces, rng
        parts, starts, self.seconds = defaultdict(list), [], 0
        for arrays in files:
            for name in (name[:-7] for name in arrays if name.endswith("/values")):
                if name.partition("/")[0] in spaces and len(times := arrays[f"{name}/times"]):
                    parts[name].append(Rows(arrays[f"{name}/values"], times + self.seconds))
            starts.append(arrays["segments"][:, 0] + self.seconds)
            self.seconds += int(arrays["segments"][-1, 1]) + 1
        self._starts = np.concatenate(starts)
        self._tracks = {name: _joined(rows) for name, rows in parts.items()}

    def segment_starts(self, start, seconds):
        return self._window(self._starts, start, seconds)[1]

    def derive(self, start, seconds):
        """Every array of a feature file for that span of the loop, but with new values."""
        made = {}
        for name, track in self._tracks.items():
            places, times = self._window(track.times, start, seconds)
            values = self._evidence(track, places) if "/" in name else self._blend(name, places)
            made[name] = Rows(values, times)
        if "copy" in made:
            self._scatter_keypoints(made)
        if "fingerprint" in made:
            self._transpose_music(made, seconds)
        return made

    def _window(self, times, start, seconds):
        turns = np.arange(start // self.seconds, (start + seconds) // self.seconds + 1)
        looped = (times + self.seconds * turns[:, None]).ravel() - start
        inside = np.flatnonzero((looped >= 0) & (looped < seconds))
        return inside % len(times), looped[inside]

    def _blend(self, name, places):
        """Around the mean, a row's own plus or minus three others: the spread stays the same."""
        values, space = self._tracks[name].values, self._spaces[name]
        if space.distance == "sparse" or name == "fingerprint":
            return values[self._rng.integers(len(values), size=len(places))]
        mean = values.mean(axis=0, dtype=np.float32)
        centred = values - mean
        others = np.concatenate([centred, -centred]) * ((1 - OWN_SHARE**2) / OTHERS) ** 0.5
        rows = OWN_SHARE * centred[places] + mean
        for _ in range(OTHERS):
            rows += others[self._rng.integers(len(others), size=len(places))]
        return (rows.round().clip(0, 255) if space.dtype == "uint8" else rows).astype(values.dtype)

    def _evidence(self, track, places):
        """From elsewhere, backwards and upside down: as costly to check, and never a match."""
        values = track.values[(self._rng.integers(len(track.times)) - places) % len(track.times)]
        return np.ascontiguousarray(values[:, ::-1]) if values.ndim > 2 else values

    @cached_property
    def _keypoints(self):
        codes = self._tracks["copy/codes"].values.reshape(-1, keypoint_words.CODE_SIZE)
        codes, made, words = codes[codes.any(axis=1)], [], []
        for _ in range(0, min(KEYPOINTS, 10 * len(codes)), 2000):
            own, other = self._rng.choice(codes, (2, 2000)).astype(np.float32)
            blend = KEYPOINT_SHARE * own + (1 - KEYPOINT_SHARE**2) ** 0.5 * other
            made.append(blend.round().clip(-127, 127).astype(np.int8))
            words.append(keypoint_words.words(made[-1]))
        return np.concatenate(made), np.concatenate(words)

    def _scatter_keypoints(self, made):
        """Each picture gets altered keypoints from hundreds of others."""
        (codes, words), frames = self._keypoints, made["copy/frames"].values[:, ::-1]
        drawn, used = self._rng.integers(len(codes), size=frames.shape[:2]), frames[..., 2] > 0
        made["copy/frames"].values = np.ascontiguousarray(frames)
        made["copy/codes"].values = codes[drawn] * used[..., None]
        entries = np.dstack([words[drawn] * used, used])[:, : copies.INDEXED]
        made["copy"].values = entries.astype(np.float32)

    def _transpose_music(self, made, seconds):
        """Two passages at once, backwards and in other keys.

        Blends would crowd around each real shingle, and so lead a lookup to its cell.
        """
        packed, parts = self._tracks["fingerprint/cepstra"].values, []
        for first in range(0, seconds, 60):
            layers = []
            for start in self._rng.integers(len(packed), size=2):
                passage = packed[(start + np.arange(min(60, seconds - first))) % len(packed)]
                shift = int(self._rng.integers(-WIDEST_SHIFT, WIDEST_SHIFT + 1))
                layers.append(peak_cepstra.unpack(passage)[::-1] @ peak_cepstra.lowering(shift))
            parts.append(layers[0] + layers[1] / 2)
        cepstra = np.concatenate(parts)
        starts = made["fingerprint"].times
        made["fingerprint"] = Rows(*fingerprint.stored_shingles(cepstra, starts))
        evidence = peak_cepstra.pack(cepstra).reshape(seconds, -1)
        made["fingerprint/cepstra"] = Rows(evidence, np.arange(seconds, dtype=float))


def _joined(parts):
    """Compressed evidence varies in width, and bears padding."""
    width = max(part.values.shape[1] for part in parts)
    values = [
        part.values
        if part.values.shape[1] == width
        else np.pad(part.values, [(0, 0), (0, width - part.values.shape[1])])
        for part in parts
    ]
    return Rows(np.concatenate(values), np.concatenate([part.times for part in parts]))
