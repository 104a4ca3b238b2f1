import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw
from PIL.ExifTags import Base

from suchlike.errors import TooLarge, Unreadable
from suchlike.service import Source
from suchlike_image.features.picture import SIDE, Picture
from suchlike_image.service import SERVICE
from tests.image.pictures import BLUE, RED, assert_quarters, clutter, decoded, quarters, saved

# What a camera stores for each EXIF orientation.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def only_picture(path):
    (picture,), _ = decoded(path)
    return picture


def encoded(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "suffix",
    ["jpg", "png", "gif", "webp", "avif", "heic", "tif", "bmp", "jp2", "ppm", "qoi", "tga"],
)
def test_formats_give_the_same_picture(tmp_path, suffix):
    path = saved(quarters(), tmp_path / f"a.{suffix}")
    (picture,), summary = decoded(path)
    assert SERVICE.recognises(Source(path))
    assert_quarters(picture)
    assert (summary.metadata["width"], summary.metadata["height"]) == (120, 80)
    assert list(summary.segments) == [(0, 0)]


@pytest.mark.parametrize("name", ["a.png", "A.JPG", "a", "a.mp3"])
def test_content_decides_the_format(tmp_path, name):
    path = saved(quarters(), tmp_path / name, format="JPEG")
    assert SERVICE.recognises(Source(path))
    assert decoded(path)[1].metadata["format"] == "jpeg"


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif", "heic"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_orientation_is_applied_once(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    stored = quarters().transpose(STORED_AS[orientation])
    (picture,), summary = decoded(saved(stored, tmp_path / f"a.{suffix}", exif=exif.tobytes()))
    assert_quarters(picture)
    assert picture.rgb.shape == (80, 120, 3)
    assert (summary.metadata["width"], summary.metadata["height"]) == (120, 80)


@pytest.mark.parametrize(
    ("mode", "suffix"), [("CMYK", "jpg"), ("CMYK", "tif"), ("LAB", "tif"), ("RGBA", "png")]
)
def test_other_colour_models_become_srgb(tmp_path, mode, suffix):
    assert_quarters(only_picture(saved(quarters().convert(mode), tmp_path / f"a.{suffix}")))


@pytest.mark.parametrize(
    ("dtype", "white", "suffix"),
    [
        ("uint16", 65535, "png"),
        ("uint16", 4095, "tif"),
        ("int32", 65535, "tif"),
        ("float32", 1, "tif"),
    ],
)
def test_deep_greys_are_scaled_not_clipped(tmp_path, dtype, white, suffix):
    ramp = np.tile(np.linspace(0, white, 256), (8, 1)).astype(dtype)
    picture = only_picture(saved(Image.fromarray(ramp), tmp_path / f"a.{suffix}"))
    assert np.abs(picture.rgb[0, :, 0] - np.arange(256)).max() <= 1


def test_a_colour_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"####").replace(b"bXYZ", b"rXYZ").replace(b"####", b"bXYZ")
    stored = Image.merge("RGB", quarters().split()[::-1])
    assert_quarters(only_picture(saved(stored, tmp_path / "a.png", icc_profile=swapped)))


def test_a_damaged_colour_profile_is_ignored(tmp_path):
    assert_quarters(only_picture(saved(quarters(), tmp_path / "a.jpg", icc_profile=b"nonsense")))


def test_hdr_is_tone_mapped(tmp_path):
    # In PQ, 0.58 is diffuse white and 0.38 is middle grey.
    levels = np.repeat([[0, 97, 148, 255]], 64, axis=0).repeat(16, axis=1).astype(np.uint8)
    plain = encoded(Image.fromarray(levels).convert("RGB"), "AVIF", quality=100)
    start = plain.index(b"colrnclx") + 8
    (path := tmp_path / "a.avif").write_bytes(plain[:start] + b"\0\x09\0\x10" + plain[start + 4 :])
    black, grey, white, highlight = only_picture(path).rgb[32, 8::16, 1]
    assert black < 5
    assert 90 < grey < 125
    assert 220 < white < highlight


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize(("mode", "suffix"), [("RGBA", "png"), ("LA", "png"), ("RGBA", "gif")])
def test_lines_on_a_transparent_ground_show(tmp_path, ink, mode, suffix):
    image = Image.new("RGBA", (100, 100), (ink, ink, ink, 0))
    ImageDraw.Draw(image).line((0, 50, 100, 50), (ink, ink, ink, 255), 5)
    picture = only_picture(saved(image.convert(mode), tmp_path / f"a.{suffix}"))
    assert picture.grey[50, 50] == ink
    assert abs(int(picture.grey[10, 10]) - ink) > 200


@pytest.mark.parametrize("suffix", ["gif", "webp", "png"])
def test_an_animation_has_a_segment_for_each_scene(tmp_path, suffix):
    frames = []
    for seed in range(3):
        for step in range(4):
            frames.append(frame := clutter(seed).resize((90, 60)))
            ImageDraw.Draw(frame).rectangle((4 * step, 0, 4 * step + 4, 4), "white")
    path = saved(frames[0], tmp_path / f"a.{suffix}", append_images=frames[1:], duration=50)
    pictures, summary = decoded(path)
    assert [picture.time for picture in pictures] == [0, 0.2, 0.4]
    assert summary.segments == [(0, 0.2), (0.2, 0.4), (0.4, 0.6)]
    assert summary.metadata["duration"] == 0.6


def test_each_page_is_a_segment(tmp_path):
    pages = [Image.new("RGB", (30, 40), RED), Image.new("1", (50, 20), 1), quarters()]
    pictures, summary = decoded(saved(pages[0], tmp_path / "a.tif", append_images=pages[1:]))
    assert summary.segments == [(0, 1), (1, 2), (2, 3)]
    assert summary.metadata["pages"] == 3
    assert_quarters(pictures[2])


def test_a_stereo_pair_is_one_picture(tmp_path):
    second = Image.new("RGB", (120, 80), BLUE)
    assert_quarters(only_picture(saved(quarters(), tmp_path / "a.mpo", append_images=[second])))


@pytest.mark.parametrize("maker", ["dng", "cr2", "cr3", "orf"])
def test_a_raw_file_is_read_by_its_largest_preview(tmp_path, maker):
    exif = Image.Exif()
    exif.endian = "<"
    exif.update({Base.Orientation: 6, Base.Model: "Model 1", Base.DNGVersion: b"\1\4\0\0"})
    tiff = exif.tobytes()[6:]
    header = {
        "dng": tiff,
        "cr2": b"II*\0\x10\0\0\0CR\2\0\0\0\0\0" + exif.tobytes(offset=16)[6 + 8 :],
        "cr3": b"\0\0\0\x18ftypcrx " + bytes(16) + b"CMT1" + tiff,
        "orf": b"IIRO" + tiff[4:],
    }[maker]
    thumbnail = encoded(Image.new("RGB", (16, 16)), "JPEG")
    preview = encoded(quarters().transpose(STORED_AS[6]), "JPEG")
    sensor = np.random.default_rng(0).bytes(50_000)
    (path := tmp_path / f"a.{maker}").write_bytes(header + thumbnail + preview + sensor)
    (picture,), summary = decoded(path)
    assert_quarters(picture)
    assert summary.metadata["format"] == "raw"
    assert summary.metadata["camera"] == "Model 1"


@pytest.mark.parametrize(("suffix", "mode"), [("jpg", "RGB"), ("png", "P")])
def test_a_large_picture_is_reduced_but_measured_whole(tmp_path, suffix, mode):
    small = quarters().quantize(4) if mode == "P" else quarters()
    large = small.resize((5000, 2000), Image.Resampling.NEAREST)
    (picture,), summary = decoded(saved(large, tmp_path / f"a.{suffix}"))
    assert picture.rgb.shape == (205, SIDE, 3)
    assert_quarters(picture)
    assert summary.metadata["width"] == 5000


@pytest.mark.parametrize("side", [20_000, 100_000])
def test_a_picture_past_the_limit_is_refused_by_its_header(tmp_path, side):
    png = encoded(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    path = tmp_path / "a.png"
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    assert SERVICE.recognises(Source(path))
    with pytest.raises(TooLarge, match="megapixels"):
        decoded(path)


@pytest.mark.parametrize(("kind", "kept"), [("JPEG", 2000), ("PNG", 2000), ("JPEG", 100)])
def test_a_truncated_file_fails_with_a_reason(tmp_path, kind, kept):
    whole = encoded(clutter(0), kind)
    (path := tmp_path / "a").write_bytes(whole[:kept])
    with pytest.raises(Unreadable, match="cut short"):
        decoded(path)


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"", "empty"), (b"hello", "Not a picture"), (b"%!PS-Adobe-3.0 EPSF-3.0\n", "Not a picture")],
)
def test_other_files_are_not_recognised(tmp_path, content, reason):
    (path := tmp_path / "a.jpg").write_bytes(content)
    assert not SERVICE.recognises(Source(path))
    with pytest.raises(Unreadable, match=reason):
        decoded(path)


def test_a_preview_revives_as_the_same_picture():
    revived = SERVICE.revive(Picture.from_image(quarters((900, 600)), time=2.5).preview())
    assert revived.time == 2.5
    assert_quarters(revived)


def test_samples_are_the_same_each_time(tmp_path):
    folders = [tmp_path / "first", tmp_path / "second"]
    for folder in folders:
        SERVICE.samples(folder)
    first, second = ({path.name: path.read_bytes() for path in f.iterdir()} for f in folders)
    assert first == second
    assert len(set(first.values())) == 12
