"""Seeded reels with known transitions, spliced from the clips that `shots.csv` does not cover."""

import av
import cv2
import numpy as np

WIDTH, HEIGHT, RATE = 320, 180, 25
KINDS = {"cut": 0.4, "dissolve": 0.25, "fade": 0.2, "wipe": 0.15}

# Frame ranges without a transition (model-labelled).
TAKES = {
    "bikes.mp4": [(0, 30), (30, 76), (76, 137), (137, 187), (187, 242)],
    "cockatoo.mp4": [(0, 134), (134, 280)],
    "history2.mkv": [(0, 104)],
    "oa4_launch.webm": [(0, 74), (74, 194)],
    "testvideo.mp4": [(32, 178), (245, 325), (430, 520), (565, 655)],
    "wannaworktogether.mp4": [
        (60, 150), (900, 970), (1030, 1150), (1200, 1340), (1720, 1890), (2520, 2720), (4100, 4260),
    ],
}  # fmt: skip


def load_takes(folder, size=(WIDTH, HEIGHT)):
    takes = []
    for name, ranges in TAKES.items():
        with av.open(folder / name) as container:
            frames = {
                number: frame.to_ndarray(width=size[0], height=size[1], format="rgb24", threads=1)
                for number, frame in enumerate(container.decode(video=0))
                if any(first <= number < stop for first, stop in ranges)
            }
        takes += [np.array([frames[number] for number in range(*span)]) for span in ranges]
    return takes


def shot(take, length, rng):
    """Frames of a take, played back and forth if it is short. Some pan, flash or are dim."""
    period = 2 * len(take) - 2
    positions = (rng.integers(len(take)) + np.arange(length)) % period
    frames = take[np.minimum(positions, period - positions)]
    if rng.random() < 0.4:
        zooms = rng.uniform(1.2, 2.2, 2)
        corners = rng.random((2, 2)) * (zooms[:, None] - 1) * (WIDTH, HEIGHT)
        views = np.linspace(*np.column_stack([zooms, corners]), length)
        for frame, (zoom, x, y) in zip(frames, views, strict=True):
            view = np.array([[zoom, 0, -x], [0, zoom, -y]])
            frame[:] = cv2.warpAffine(frame, view, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.2:
        frames = (frames * rng.uniform(0.3, 0.6)).astype(np.uint8)
    if rng.random() < 0.2:
        first, gain = rng.integers(length), rng.uniform(1.3, 2.5)
        for frame in frames[first : first + rng.integers(1, 4)]:
            frame[:] = cv2.convertScaleAbs(frame, alpha=gain, beta=40 * gain)
    return frames


def blend(kind, old, new, rng):
    progress = np.linspace(0, 1, len(old) + 2, dtype=np.float32)[1:-1, None, None, None]
    if kind == "fade":
        ground = 0 if rng.random() < 0.75 else 255
        shown = (np.abs(2 * progress - 1) * 1.2 - 0.2).clip(0)
        return (np.where(progress < 0.5, old, new) * shown + ground * (1 - shown)).astype(np.uint8)
    if kind == "wipe":
        y, x = np.mgrid[0 : 1 : HEIGHT * 1j, 0 : 1 : WIDTH * 1j]
        fronts = [x, 1 - x, y, 1 - y, (x + y) / 2, np.hypot(x - 0.5, y - 0.5) * 2**0.5]
        return np.where(fronts[rng.integers(len(fronts))][..., None] < progress, new, old)
    return (old * (1 - progress) + new * progress).astype(np.uint8)


def reel(takes, rng, shots=20):
    """RGB frames, and each transition as (kind, first frame, last frame) like `shots.csv`."""
    kinds = rng.choice(list(KINDS), shots - 1, p=list(KINDS.values()))
    overlaps = [0, *(0 if kind == "cut" else int(rng.integers(6, 36)) for kind in kinds), 0]
    frames, truth, tail = [], [], None
    for number, take in enumerate(rng.permutation(len(takes))[:shots]):
        before, after = overlaps[number : number + 2]
        whole = shot(takes[take], before + int(rng.integers(12, 75)) + after, rng)
        if number:
            truth.append((str(kinds[number - 1]), len(frames), len(frames) + before))
        if before:
            frames += list(blend(kinds[number - 1], tail, whole[:before], rng))
        frames += list(whole[before : len(whole) - after])
        tail = whole[len(whole) - after :]
    if rng.random() < 0.4:  # a broadcaster's caption, which outlasts every transition
        for frame in frames:
            frame[150:170, 20:300] = (20, 40, 130)
            cv2.putText(frame, "THE NEWS AT NINE", (30, 166), 0, 0.55, (255, 255, 255), 2)
    return frames, truth
