"""Camera raw files, read by the largest JPEG that the camera put inside."""

import io
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from PIL import Image
from PIL.ExifTags import Base

HEADER_BYTES = 1 << 18
MAX_JPEGS = 256
MAX_PREVIEW_BYTES = 1 << 25
# Canon CR2 and CR3, Olympus, Panasonic and Fujifilm. The others look like any TIFF.
SIGNATURES = re.compile(rb"II\*\0.{4}CR|.{4}ftypcrx |IIR[OS]|MMOR|IIU\0|FUJIFILMCCD", re.DOTALL)
TIFF_SIGNATURES = {b"II": b"II*\0", b"MM": b"MM\0*"}
JPEG_START = re.compile(rb"\xff\xd8\xff[\xc4\xdb\xe0-\xef]")
SENSOR_DATA = (32803, 34892)


def embedded_preview(path: Path) -> Image.Image | None:
    """None for any other kind of file. The preview carries the raw file's EXIF."""
    with path.open("rb") as file:
        start = file.read(16)
        signed = SIGNATURES.match(start)
        if not signed and start[:4] not in TIFF_SIGNATURES.values():
            return None
        header = start + file.read(HEADER_BYTES)
        exif = _exif(header)
        if not signed and not _is_from_sensor(exif):
            return None
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            _, offset = max(_jpegs(content), default=(0, 0))
            if not offset:
                return None
            jpeg = io.BytesIO(content[offset : offset + MAX_PREVIEW_BYTES])
    preview = Image.open(jpeg, formats=["JPEG"])
    if exif:
        preview.getexif().load(_tiff(header))
    preview.format = "RAW"
    return preview


def _tiff(header: bytes) -> bytes:
    """The part that is laid out as a TIFF, under the usual signature."""
    if header[4:8] == b"ftyp":
        return header.partition(b"CMT1")[2]
    return TIFF_SIGNATURES[header[:2]] + header[4:] if header[:2] in TIFF_SIGNATURES else b""


def _exif(header: bytes) -> Image.Exif:
    exif = Image.Exif()
    tiff = _tiff(header)
    # An ordinary TIFF often has its directory at the end.
    if int.from_bytes(tiff[4:8], "little" if tiff[:2] == b"II" else "big") < len(tiff):
        exif.load(tiff)
    return exif


def _is_from_sensor(exif: Image.Exif) -> bool:
    return (
        Base.DNGVersion in exif
        or exif.get(Base.PhotometricInterpretation) in SENSOR_DATA
        or (Base.Make in exif and Base.SubIFDs in exif and exif.get(Base.NewSubfileType) == 1)
    )


def _jpegs(content: mmap.mmap) -> Iterator[tuple[int, int]]:
    """The area and offset of each. Pillow refuses the deep lossless ones that hold sensor data."""
    for offset in [found.start() for found in islice(JPEG_START.finditer(content), MAX_JPEGS)]:
        header = io.BytesIO(content[offset : offset + HEADER_BYTES])
        with suppress(OSError, Image.DecompressionBombError):
            jpeg = Image.open(header, formats=["JPEG"])
            if jpeg.mode == "RGB":
                yield jpeg.width * jpeg.height, offset
