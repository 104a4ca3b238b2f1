"""Time and memory."""

from itertools import cycle, islice

import av
import cv2
import numpy as np

from suchlike.service import Source
from suchlike_video.service import SERVICE
from tests.benchmarks.suites.video.files import SOUND_RATE, frames_of, repeat_video, write_video
from tests.benchmarks.suites.video.reels import load_takes
from tests.benchmarks.usage import stopwatch

SHOT_SECONDS = 4
SHOTS = 15
SECONDS = SHOTS * SHOT_SECONDS


def minute(bench, size, rate):
    """A minute of real footage with music and a cut every four seconds."""

    def make(folder):
        takes = load_takes(bench.data / "video", size=(640, 360))
        frames = (
            cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC)
            for take in np.random.default_rng(0).permutation(len(takes))[:SHOTS]
            for frame in islice(
                cycle([*takes[take], *takes[take][::-1]][:: round(30 / rate)]), SHOT_SECONDS * rate
            )
        )
        resampler = av.AudioResampler("flt", "mono", SOUND_RATE)
        with av.open(bench.data / "video/wannaworktogether.mp4") as song:
            pieces = [part for frame in song.decode(audio=0) for part in resampler.resample(frame)]
        sound = np.concatenate([piece.to_ndarray()[0] for piece in pieces])
        write_video(folder / "minute.mp4", frames, rate, sound=sound)

    return bench.made(f"video-minute-{size[1]}p{rate}", make) / "minute.mp4"


def minutes(bench, size, rate, count):
    source = minute(bench, size, rate)
    folder = bench.made(
        f"video-minutes-{size[1]}p{rate}-{count}",
        lambda folder: repeat_video(source, folder / "long.mp4", count, SECONDS),
    )
    return folder / "long.mp4"


def speed(bench):
    """Speed of shot detection

    Frames a CPU-second on 720p H.264, the best of three runs in one process. Suchlike's figure is
    for the video service's whole pass over the picture, which also chooses keyframes and makes
    previews. The target is twice PySceneDetect, with its default detector and backend.
    """
    import scenedetect

    def decode_only(path):
        with av.open(path) as container:
            container.streams.video[0].thread_count = 1
            return sum(1 for _ in container.decode(video=0))

    ways = {
        "Decoding alone": decode_only,
        "PySceneDetect": lambda path: scenedetect.detect(str(path), scenedetect.ContentDetector()),
        "Suchlike": lambda path: sum(1 for _ in SERVICE.decode(Source(path), frozenset())),
    }
    files = {
        "testvideo.mp4": bench.data / "video/testvideo.mp4",
        "cockatoo.mp4 (4:4:4)": bench.data / "video/cockatoo.mp4",
        "A cut every 4 s": minute(bench, (1280, 720), 30),
    }
    rows = []
    for name, path in files.items():
        count, rates = sum(1 for _ in frames_of(path)), dict.fromkeys(ways, 0.0)
        for way in [*ways] * 3:
            with stopwatch() as used:
                ways[way](path)
            rates[way] = max(rates[way], count / used.cpu)
        ratio = rates["Suchlike"] / rates["PySceneDetect"]
        rows.append({"File": name, **rates, "Times PySceneDetect": ratio})
    bench.table(rows)


def indexing(bench):
    """Speed of indexing

    `suchlike index` with all standard features, the neural stage and start-up included, on 720p
    H.264 at 30 frames a second with sound and a cut every 4 s. The target is 5 times real time.
    """
    used = indexed(bench, minutes(bench, (1280, 720), 30, count := 1 if bench.quick else 5))
    pace = count * SECONDS / used.cpu
    bench.table([{"Minutes": count, "Times real time, a core": pace, **used.row()}])


def memory(bench):
    """Memory on a long film

    The same footage at 1080p. To keep the run short it has 3 frames a second, and the neural stage,
    which takes one preview at a time, is left out. The target is under 1,500 MB a process.
    """
    first_stage = [
        category.name
        for category in SERVICE.categories
        if category.profile == "standard" and not any(f.neural for f in category.features)
    ]
    film = minutes(bench, (1920, 1080), 3, count := 3 if bench.quick else 120)
    bench.table([{"Minutes": count, **indexed(bench, film, first_stage).row()}])


def indexed(bench, film, categories=()):
    with bench.indexed([film], categories=categories, fresh=True) as library:
        return library.indexing
