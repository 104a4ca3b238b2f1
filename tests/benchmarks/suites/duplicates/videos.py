"""Altered copies of real footage, among videos that are merely alike."""

from itertools import cycle

import av
import numpy as np
from PIL import Image, ImageDraw

from tests.benchmarks.suites.audio import FFMPEG
from tests.benchmarks.suites.video.files import real_clips, write_video
from tests.benchmarks.usage import run

SECONDS, WIDTH = 6, 384
FAMILIES, EACH_NEGATIVE = 18, 2
CODING = (
    "-v",
    "fatal",
    "-preset",
    "veryfast",
    "-threads",
    "1",
    "-pix_fmt",
    "yuv420p",
    "-aac_coder",
    "fast",
)
ALTERATIONS = {
    "recompressed.mkv": ("-crf", "33", "-b:a", "48k"),
    "shrunk.mp4": ("-vf", "scale=192:-2", "-crf", "26"),
    "mpeg4.avi": ("-c:v", "mpeg4", "-q:v", "7", "-c:a", "libmp3lame"),
    "slower_rate.mp4": ("-r", "12"),
    "letterboxed.mp4": ("-vf", "pad=iw:iw:0:(oh-ih)/2"),
    "cropped.mp4": ("-vf", "crop=trunc(iw*0.42)*2:trunc(ih*0.42)*2"),
    "mirrored.mp4": ("-vf", "hflip"),
    "graded.mp4": ("-vf", "eq=brightness=0.06:contrast=1.1:saturation=1.3"),
    "trimmed.mp4": ("-ss", "0.9"),
    "muted.mp4": ("-an",),
    "enlarged.mp4": ("-vf", "scale=640:-2"),
}


def write_videos(bench, folder):
    rng = np.random.default_rng(bench.seed)
    tracks = iter(rng.permutation(sorted(bench.music().rglob("*.ogg"))))
    spans = iter(_spans(bench, rng))

    def film(name, pictures, sounds, graph="[0:v]null[v]", heard="[a0]anull[a]", seconds=SECONDS):
        """Spans are the inputs 0, 1 and so on. Tracks are a0, a1 and so on."""
        inputs = [x for path, start in pictures for x in ("-ss", start, "-t", SECONDS, "-i", path)]
        inputs += [x for track in sounds for x in ("-ss", 15, "-t", seconds, "-i", track)]
        named = [f"[{len(pictures) + n}:a]aresample=44100[a{n}]" for n in range(len(sounds))]
        whole = ";".join([*named, graph, heard, f"[v]scale={WIDTH}:-2,setsar=1,fps=25[out]"])
        mapped = ("-filter_complex", whole, "-map", "[out]", "-map", "[a]", "-t", seconds)
        run(*FFMPEG, *inputs, *mapped, *CODING, "-crf", 18, "-b:a", "160k", folder / name)
        return folder / name

    turns = cycle(ALTERATIONS.items())
    for family in range(FAMILIES):
        original = film(f"{family} original.mp4", [next(spans)], [next(tracks)])
        copies = (next(turns) for _ in range(2 + family % 2))
        outputs = [x for name, how in copies for x in (*CODING, *how, folder / f"{family} {name}")]
        run(*FFMPEG, "-i", original, *outputs)

    def joined(first, second):
        parts = f"[0:v]trim=0:{first},{_FITTED}[x];[1:v]trim=0:{second},{_FITTED}[y]"
        return f"{parts};[x][y]concat[v]"

    for number in range(EACH_NEGATIVE):
        one, other, opening, dubbed = (next(spans) for _ in range(4))
        track, song = next(tracks), next(tracks)
        for part, span in enumerate((one, other)):
            film(f"soundtrack{number}-{part} soundtrack.mp4", [span], [track])
            film(f"episode{number}-{part} episodes.mp4", [opening, span], [song], joined(4.5, 1.5))
            film(f"dub{number}-{part} dubbed.mp4", [dubbed], [next(tracks)])
        both = joined(SECONDS, SECONDS)
        film(f"compilation{number} compilation.mp4", [one, other], [track], both, seconds=12)
        for part in range(2):
            words = [
                f"Quarter {n + number}: {4210 + 37 * n + 111 * part * (n == 1)}" for n in range(3)
            ]
            _write_slides(folder / f"slides{number}-{part} slides.mp4", words)


_FITTED = f"scale={WIDTH}:216,setsar=1,fps=25"


def _spans(bench, rng):
    """Stretches that do not overlap, from all clips in turn. Each seed has its own half."""
    spans = []
    for path in real_clips(bench):
        with av.open(path) as container:
            starts = np.arange(0, container.duration / av.time_base - SECONDS, SECONDS)
        ours = rng.permutation(starts[bench.seed % 2 :: 2])
        spans += [(turn, path, float(start)) for turn, start in enumerate(ours)]
    return [span[1:] for span in sorted(spans)]


def _write_slides(path, lines):
    def slide(number, line):
        draw = ImageDraw.Draw(page := Image.new("RGB", (640, 360), "white"))
        draw.rectangle((0, 0, 640, 70), "#246")
        draw.rectangle((330, 300 - 70 * number, 420 + 60 * number, 330), "#c63")
        draw.text((40, 130), line, "black", font_size=24)
        return [np.asarray(page)] * 20

    write_video(path, [frame for each in enumerate(lines) for frame in slide(*each)], 10)
