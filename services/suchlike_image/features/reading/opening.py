"""Opening a picture file by its content."""

import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pillow_heif
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import Base

from suchlike.errors import TooLarge, Unreadable
from suchlike_image.features.reading.raw import embedded_preview

# Pillow knows more, but hands some to other programs and guesses at others.
FORMATS = (
    *("JPEG", "PNG", "GIF", "WEBP", "AVIF", "HEIF", "TIFF"),
    *("BMP", "JPEG2000", "PSD", "ICO", "PPM", "QOI", "DDS"),
)
SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".apng", ".gif", ".webp", ".avif"),
    *(".heic", ".heif", ".hif", ".tif", ".tiff", ".bmp", ".jp2", ".j2k", ".psd", ".ico"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".qoi", ".dds", ".tga"),
    *(".dng", ".cr2", ".cr3", ".nef", ".nrw", ".arw", ".orf", ".rw2", ".raf", ".pef", ".srw"),
)
MAX_PIXELS = 1_000_000_000
HEADER_BYTES = 4096
DAMAGED = (OSError, SyntaxError, ValueError, TypeError, LookupError, ArithmeticError, struct.error)

pillow_heif.register_heif_opener(depth_images=False, aux_images=False, decode_threads=1)
# Pillow refuses at twice this. Its default would refuse a large panorama.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
# Its remarks on odd tags name no file, and would litter the terminal.
warnings.filterwarnings("ignore", module=r"PIL\.")


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """Reads the header only. Damage that shows within the block is `Unreadable` too."""
    # Targa files have no signature, so only their name can tell.
    formats = (*FORMATS, "TGA") if path.suffix.lower() == ".tga" else FORMATS
    try:
        with embedded_preview(path) or Image.open(path, formats=formats) as image:
            if image.format in ("AVIF", "HEIF"):
                _note_code_points(image, path)
            yield image
    except UnidentifiedImageError:
        empty = path.stat().st_size == 0
        reason = "The file is empty." if empty else "Not a picture of a known format, or damaged."
        raise Unreadable(reason) from None
    except Image.DecompressionBombError:
        raise TooLarge(f"The picture has over {MAX_PIXELS // 10**6} megapixels.") from None
    except OSError as error:
        if error.errno:  # It is the system's, not a decoder's.
            raise
        raise Unreadable(f"The picture is damaged or cut short: {error}.") from error


def read_orientation(image: Image.Image) -> int:
    with suppress(*DAMAGED):
        if (orientation := read_exif(image).get(Base.Orientation, 1)) in range(1, 9):
            return int(orientation)
    return 1


def read_exif(image: Image.Image) -> Image.Exif:
    # The PNG reader's own method would decode the picture before its size has been checked.
    return Image.Image.getexif(image)


def _note_code_points(image: Image.Image, path: Path) -> None:
    """Pillow does not pass on the box that marks an AVIF as wide-gamut or HDR."""
    with path.open("rb") as file:
        _, found, box = file.read(HEADER_BYTES).partition(b"colrnclx")
    if found:
        image.info["cicp"] = int.from_bytes(box[:2]), int.from_bytes(box[2:4])
