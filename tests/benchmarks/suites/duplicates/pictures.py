"""Altered copies of photos, among pictures that are merely alike."""

import runpy
from itertools import cycle

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from tests.benchmarks.data import link, read_csv
from tests.benchmarks.suites.video.files import frames_of, real_clips

FAMILIES, UNRELATED, EACH_NEGATIVE = 130, 200, 12
WORDS = (
    "invoice",
    "total",
    "paid",
    "order",
    "north",
    "river",
    "paper",
    "goods",
    "march",
    "april",
    "budget",
    "item",
)


def recompressed(photo, rng):
    return photo


def shrunk(photo, rng):
    return ImageOps.scale(photo, rng.uniform(0.4, 0.8), Image.Resampling.LANCZOS)


def enlarged(photo, rng):
    return ImageOps.scale(photo, rng.uniform(1.5, 3), Image.Resampling(rng.choice([1, 2, 3])))


def brightened(photo, rng):
    return ImageEnhance.Brightness(photo).enhance(rng.choice([0.7, 0.85, 1.15, 1.3]))


def trimmed(photo, rng):
    margins = rng.uniform(0.02, 0.1, 4) * (photo.size * 2)
    return ImageOps.crop(photo, tuple(margins.astype(int).tolist()))


def watermarked(photo, rng):
    layer = Image.new("RGBA", photo.size)
    place = photo.width * rng.uniform(0.05, 0.5), photo.height * rng.uniform(0.1, 0.9)
    ink = (255, 255, 255, int(rng.integers(110, 256)))
    ImageDraw.Draw(layer).text(place, "© example.org", ink, font_size=photo.width // 14)
    return Image.alpha_composite(photo.convert("RGBA"), layer)


def write_pictures(bench, folder):
    rng = np.random.default_rng(bench.seed)
    tool = runpy.run_path(str(bench.tools / "image_queries.py"))
    alterations = [recompressed, shrunk, enlarged, brightened, trimmed, watermarked]
    alterations += map(
        tool.get, ("grey", "thumbnail", "crop", "mirror", "rotate", "meme", "screen")
    )
    # Each seed has its own half of the photos.
    photos = sorted((bench.data / "corel1k/images").iterdir())[bench.seed % 2 :: 2]
    photos += sorted((bench.data / "flickr8k-test/images").iterdir())[bench.seed % 2 :: 2][:200]
    photos, turns = iter(rng.permutation(photos)), cycle(alterations)
    for family in range(FAMILIES):
        link(path := next(photos), folder / f"{family} original.jpg")
        for alter in (next(turns) for _ in range(1 + family % 3)):
            copy = alter(Image.open(path).convert("RGB"), rng).convert("RGB")
            poor = alter is recompressed
            suffix, quality = (
                (rng.choice(["jpg", "webp"]), rng.integers(30, 60)) if poor else ("jpg", 85)
            )
            copy.save(folder / f"{family} {alter.__name__}.{suffix}", quality=int(quality))
    for number in range(UNRELATED):
        link(next(photos), folder / f"photo{number} unrelated.jpg")
    for make in (handheld, tripod, memes, collage, recoloured, forms):
        for number in range(EACH_NEGATIVE):
            opened = (Image.open(path).convert("RGB") for path in photos)
            for part, picture in enumerate(make(opened, rng)):
                name = f"{make.__name__}{number}-{part} {make.__name__}.jpg"
                picture.save(folder / name, quality=90)
    for number in range(EACH_NEGATIVE // 4):
        for part, picture in enumerate(screens(rng)):
            picture.save(folder / f"screen{number}-{part} screens.png")
    for number, picture in enumerate(bursts(bench, rng)):
        picture.save(folder / f"frame{number} footage.jpg", quality=90)
    covers = read_csv(bench.data / "dvd-covers/labels.csv")
    for number, row in enumerate(covers):
        if int(row["object"]) % 6 == bench.seed:
            link(bench.data / "dvd-covers" / row["file"], folder / f"cover{number} covers.jpg")


def _with_grain(picture, rng):
    pixels = np.asarray(picture) + rng.normal(0, 2, (picture.height, picture.width, 3))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def handheld(photos, rng):
    """A scene in which nothing moves but the camera, by 1 to 4%."""
    photo = next(photos)
    corner, size = 0.08 * np.array(photo.size), 0.84 * np.array(photo.size)
    for step in (0, rng.uniform(0.01, 0.04) * np.exp(2j * np.pi * rng.random()) * max(size)):
        at = corner + np.array([step.real, step.imag])
        turned = photo.rotate(rng.uniform(-0.7, 0.7), Image.Resampling.BICUBIC)
        yield _with_grain(turned.crop((*at, *(at + size))), rng)


def tripod(photos, rng):
    """A fixed camera, before which something a tenth as wide as the picture moves a little."""
    photo, thing = next(photos), next(photos)
    side = photo.width // 10
    mask = Image.new("L", (side, side))
    ImageDraw.Draw(mask).ellipse((2, 2, side - 2, side - 2), 255)
    mask, at = mask.filter(ImageFilter.GaussianBlur(1)), rng.uniform(0.2, 0.6, 2) * photo.size
    for step in (0, rng.uniform(0.2, 1.5) * side):
        shot = photo.copy()
        shot.paste(thing.resize((side, side)), (int(at[0] + step), int(at[1])), mask)
        yield _with_grain(shot, rng)


def memes(photos, rng):
    photo = next(photos)
    for words in rng.permutation(WORDS)[:4].reshape(2, 2):
        meme, text = photo.copy(), " ".join(words).upper()
        style = {"font_size": photo.width // 11, "stroke_width": 2, "stroke_fill": "black"}
        ImageDraw.Draw(meme).text((photo.width / 2, 12), text, anchor="mt", **style)
        yield meme


def collage(photos, rng):
    """Two or four photos, and a sheet of them."""
    rows, gutter = int(rng.integers(1, 3)), int(rng.choice([0, 6]))
    tiles = [ImageOps.fit(next(photos), (320, 240)) for _ in range(2 * rows)]
    sheet = Image.new("RGB", (640 + gutter, 240 * rows + gutter * (rows - 1)), "white")
    for number, tile in enumerate(tiles):
        sheet.paste(tile, (number % 2 * (320 + gutter), number // 2 * (240 + gutter)))
    return [*tiles, sheet]


def recoloured(photos, rng):
    """One product in two colours."""
    ground = next(photos)
    corners = (rng.uniform(0.25, 0.75, (5, 2)) * ground.size).ravel().tolist()
    for colour in rng.permutation(["#c33", "#383", "#55e", "#a3a"])[:2]:
        picture = ground.copy()
        ImageDraw.Draw(picture).polygon(corners, str(colour))
        yield picture


def forms(photos, rng):
    """One page: as it is, with one other figure, with a line more, and with all figures changed."""
    labels = [" ".join(rng.choice(WORDS, 4)) for _ in range(15)]
    figures = rng.integers(1000, 9000, 15)
    variants = figures[:14], figures[:14] + 111 * (np.arange(14) == 9), figures, figures[:14] + 573
    for variant in variants:
        draw = ImageDraw.Draw(page := Image.new("RGB", (850, 1100), "white"))
        draw.rectangle((0, 0, 850, 120), "#246")
        draw.text((60, 35), labels[0].title(), "white", font_size=44)
        for line, figure in enumerate(variant):
            draw.text((60, 180 + 55 * line), labels[line], "black", font_size=20)
            draw.text((680, 180 + 55 * line), f"{figure}.00", "black", font_size=20)
        yield page


def screens(rng):
    lines = [" ".join(rng.choice(WORDS, rng.integers(3, 60))) for _ in range(80)]
    for digit in rng.permutation(10)[:2]:
        text = "\n".join([*lines[:40], f"{lines[40]} 12{digit}", *lines[41:]])
        screen = Image.new("RGB", (3840, 2160), "#222")
        ImageDraw.Draw(screen).multiline_text((60, 60), text, "#ccc", font_size=16, spacing=10)
        yield screen


def bursts(bench, rng):
    """Pairs of real frames a fifth of a second apart, between which something visibly moves."""
    for path in real_clips(bench):
        wanted, kept = 3 * bench.seed + rng.random(), []
        for time, frame in frames_of(path):
            if time >= wanted:
                picture = frame.to_image()
                small = np.asarray(picture.convert("L").resize((160, 120)), int)
                if all(np.abs(small - other).max() > 40 for other in kept) and small.std() > 10:
                    kept.append(small)
                    yield picture
                wanted = time + (0.2 if len(kept) % 2 else 5)
            if len(kept) == 10:
                break
