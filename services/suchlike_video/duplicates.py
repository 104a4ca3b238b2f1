"""Duplicate videos: the signature proposes them, and their frames and sound must all agree.

Miniatures cover every moment but are too small to read, so frames from the originals are compared
as pictures are, at the stillest moment of each stretch.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain

import av
import cv2
import numpy as np

from suchlike.duplicates import CopyCheck, Flaws, Suspect
from suchlike.feature_files import StoredFeature
from suchlike.index import Index
from suchlike.vectors import Array, Rows
from suchlike_audio.features.containers import audio_frames
from suchlike_audio.features.same_sound import (
    LEAST_SHARE,
    is_silent,
    levels_of,
    sound_differences,
)
from suchlike_audio.features.sound import Sound, SoundBlocks
from suchlike_image.features.picture import Picture
from suchlike_image.features.same_picture import Still, picture_differences
from suchlike_video.display import Display
from suchlike_video.features.alignment import HEIGHT, WIDTH
from suchlike_video.features.signature import Signature
from suchlike_video.features.timelines import STEP, Fit, activity, agree_throughout, best_fit
from suchlike_video.features.verification import MINIATURES
from suchlike_video.features.windows import WHOLE, cut, middle_of
from suchlike_video.movie import open_movie

LOOKED_UP_SECONDS = 8
NEIGHBOURS, FARTHEST = 24, 0.2
CROPS = (0.85, 0.7)
STRETCH_SECONDS, FEWEST_STRETCHES, MOST_STRETCHES = 3, 4, 60
STILL_STEPS = 5
LEAST_CONTRAST = 8.0
NEAR_SECONDS, RUN_UP_SECONDS, SEEKING_SECONDS = 0.2, 2.0, 10.0
SLACK_SECONDS = 0.5
FEWER_FRAMES = 0.75
ROUGHNESS = (2.5, 5.0)
"""Video is compressed much harder than pictures are: where it stands still, and moves."""
SOUND_ROUGHNESS = 1.5
STILL_LEVELS = 10
GLIMPSE = (128, 72)

Shown = tuple[Display, av.VideoFrame]


class SuspectVideo(Suspect):
    @cached_property
    def miniatures(self) -> Rows:
        return self.stored.evidence(MINIATURES)

    @cached_property
    def levels(self) -> Array:
        return levels_of(self._sounds())

    @cached_property
    def tracks(self) -> tuple[int, int]:
        """How many of sound, and how many of subtitles."""
        with self.opened() as source, open_movie(source.path) as movie:
            return len(movie.container.streams.audio), len(movie.container.streams.subtitles)

    def frames_near(self, times: Array) -> Iterator[list[tuple[float, Shown]]]:
        """For each time in order, the frame on show just before it and those that follow soon."""
        for run in np.split(times, np.flatnonzero(np.diff(times) > SEEKING_SECONDS) + 1):
            with self.opened() as source, open_movie(source.path) as movie:
                if run[0] > SEEKING_SECONDS:
                    movie.seek(run[0] - RUN_UP_SECONDS)
                played, display = movie.play([]), None
                held: list[tuple[float, Shown]] = []
                for moment in run:
                    while not held or held[-1][0] < moment + NEAR_SECONDS:
                        time, frame = next(played, (0, None))
                        if not isinstance(frame, av.VideoFrame):
                            break
                        self.alive()
                        display = display or Display(movie.picture, frame)
                        held = [
                            *(held if time > moment - NEAR_SECONDS else []),
                            (time, (display, frame)),
                        ]
                    yield held

    def _sounds(self) -> Iterator[Sound]:
        with self.opened() as source, open_movie(source.path) as movie:
            blocks = SoundBlocks()
            for frame in audio_frames(movie.sound) if movie.sound else ():
                for sound in blocks.feed(frame):
                    self.alive()
                    yield sound
            yield from blocks.finish()


class VideoCopies(CopyCheck[SuspectVideo]):
    feature = Signature()
    suspect = SuspectVideo

    def suspects(self, number: int, stored: StoredFeature, index: Index) -> Iterable[int]:
        # Every copy holds the middle, and episodes share only their ends.
        times = stored.rows().times
        start = times[len(times) // 2]
        if not (clip := self.feature.recall(stored, start, start + LOOKED_UP_SECONDS)):
            return []
        # Those rows find what this video was cropped from. These find what was cropped from it.
        frame, rows = stored.evidence(MINIATURES, start, start + STEP).values[0], [clip.values]
        for share in CROPS:
            crop = cut(frame, middle_of(WHOLE, share), WIDTH, HEIGHT).astype(np.uint8)
            if part := self.feature.describe(Picture(np.dstack([crop] * 3)), "image"):
                rows.append(part.values[:2])
        found = index.nearest(np.concatenate(rows), NEIGHBOURS, without=[number])
        order = np.argsort(found.distances)[: np.count_nonzero(found.distances < FARTHEST)]
        return list(found.objects[order].tolist())

    def compare(self, one: SuspectVideo, other: SuspectVideo) -> Flaws | None:
        pair, videos = (one, other), (one.miniatures, other.miniatures)
        durations = one.number("duration"), other.number("duration")
        if min(durations) < LEAST_SHARE * max(durations) or not (
            fit := best_fit(videos, durations)
        ):
            return None
        start, end = max(-fit.lag, 0), min(durations[fit.inner], durations[1 - fit.inner] - fit.lag)
        if not agree_throughout(videos, fit, start, end):
            return None
        if not (flaws := _frame_differences(pair, fit, start, end)):
            return None
        if not (heard := _sound_differences(one, other)):
            return None
        for side in (0, 1):
            flaws[side].update(heard[side])
            if durations[side] + SLACK_SECONDS < durations[1 - side]:
                flaws[side].add("trimmed")
            if FEWER_FRAMES * pair[1 - side].number("frame_rate") > pair[side].number("frame_rate"):
                flaws[side].add("jerkier")
            (sounds, subtitles), theirs = pair[side].tracks, pair[1 - side].tracks
            if max(sounds, 1) < theirs[0] or subtitles < theirs[1]:
                flaws[side].add("stripped")
        return flaws

    def quality(self, suspect: SuspectVideo) -> float:
        """By pixels, then by bit rate."""
        pixels = suspect.number("width") * suspect.number("height")
        rate = suspect.number("size") / max(suspect.number("duration"), STEP)
        return math.log2(pixels) + 0.1 * math.log2(rate)


def _sound_differences(one: SuspectVideo, other: SuspectVideo) -> Flaws | None:
    silent = is_silent(one.levels), is_silent(other.levels)
    if not any(silent):
        return sound_differences(one.levels, other.levels, SOUND_ROUGHNESS)
    flaws: Flaws = set(), set()
    if not all(silent):
        flaws[silent.index(True)].add("silent")
    return flaws


def _frame_differences(
    pair: tuple[SuspectVideo, SuspectVideo], fit: Fit, start: float, end: float
) -> Flaws | None:
    times = _moments(pair[fit.inner].miniatures, start, end)
    nearby = [
        each.frames_near(times + fit.lag * (side != fit.inner)) for side, each in enumerate(pair)
    ]
    # A copy at a lower rate has only frames that the other has too.
    sparse = int(pair[1].number("frame_rate") < pair[0].number("frame_rate"))
    found, failures, places = [], 0, fit.places()
    for frames in zip(*nearby, strict=True):
        flaws, stands_still = None, False
        if all(frames):
            glimpses = [_glimpses(side) for side in frames]
            stands_still = all(np.ptp(side, axis=0).max() < STILL_LEVELS for side in glimpses)
            chosen = _alike(glimpses, sparse, places)
            one, other = (_still(side[row][1]) for side, row in zip(frames, chosen, strict=True))
            flaws = picture_differences(one, other, places, ROUGHNESS[not stands_still])
        if flaws:
            found.append(flaws)
        # Compression and blended frames mar a moving picture now and then, but not a slide.
        elif stands_still or (failures := failures + 1) > len(times) / 4:
            return None
    if not found:
        return None
    usual = [
        {flaw for flaw, count in Counter(chain(*side)).items() if 2 * count >= len(found)}
        | ({"captioned"} & set(chain(*side)))
        for side in zip(*found, strict=True)
    ]
    return usual[0], usual[1]


def _moments(video: Rows, start: float, end: float) -> Array:
    """The stillest time in each stretch that shows something."""
    changes = np.convolve(activity(video, end + 1), np.ones(STILL_STEPS), "same")
    steps = np.arange(math.ceil(start / STEP), max(int(end / STEP), 1))
    steps = steps[2:-2] if len(steps) > 8 else steps
    shown = np.searchsorted(video.times, steps * STEP, "right") - 1
    steps = steps[np.array([video.values[row].std() for row in shown]) > LEAST_CONTRAST]
    count = int(np.clip((end - start) / STRETCH_SECONDS, FEWEST_STRETCHES, MOST_STRETCHES))
    chosen = np.array(
        [part[changes[part].argmin()] for part in np.array_split(steps, count) if len(part)], int
    )
    return np.asarray(chosen * STEP)


def _glimpses(frames: list[tuple[float, Shown]]) -> Array:
    """(frames, height, width), grey and small."""
    greys = [display.show(frame, GLIMPSE)[..., 1] for _, (display, frame) in frames]
    return np.array(greys, np.float32)


def _alike(glimpses: list[Array], sparse: int, places: tuple[Array, Array]) -> list[int]:
    """The middle frame of the `sparse` video, and the other's that is most like it."""
    moving = []
    for greys, shares in zip(glimpses, places, strict=True):
        x, y = (shares * GLIMPSE - 0.5).astype(np.float32).T[:, None]
        looks = np.array(
            [cv2.remap(cv2.blur(grey, (3, 3)), x, y, cv2.INTER_LINEAR) for grey in greys]
        )
        # Only what moves tells frames apart, and a rough fit of the rest would outweigh it.
        moving.append((looks - looks.mean(axis=0)) / (looks.std() + 1))
    middle = len(moving[sparse]) // 2
    match = int(np.square(moving[1 - sparse] - moving[sparse][middle]).sum(axis=(1, 2)).argmin())
    return [match, middle] if sparse else [middle, match]


def _still(shown: Shown) -> Still:
    display, frame = shown
    length = max(display.width, display.height)
    return Still(length, lambda side: display.show(frame, display.size_within(side)))
