"""A picture's size, and what its EXIF, IPTC and XMP say. Where they differ, XMP wins, then IPTC."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any
from xml.etree import ElementTree

from PIL import Image, IptcImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from suchlike.api import Metadata
from suchlike.texts import text_of
from suchlike_image.features.reading.opening import DAMAGED, read_exif, read_orientation

Fields = Iterator[tuple[str, object]]

MAX_TEXT = 2000
EXIF_TEXT = {
    Base.ImageDescription: "description",
    Base.Artist: "artist",
    Base.Copyright: "copyright",
    Base.Make: "make",
    Base.Model: "camera",
    Base.LensModel: "lens",
}
WINDOWS_TEXT = {Base.XPTitle: "title", Base.XPComment: "description", Base.XPKeywords: "keywords"}
EXIF_NUMBERS = {
    Base.ISOSpeedRatings: "iso",
    Base.ExposureTime: "exposure",
    Base.FNumber: "aperture",
    Base.FocalLength: "focal_length",
}
IPTC_TEXT = {
    5: "title",
    25: "keywords",
    80: "artist",
    90: "city",
    101: "country",
    105: "headline",
    116: "copyright",
    120: "description",
}
IPTC_DATE = 55
DUBLIN_CORE = {
    "title": "title",
    "subject": "keywords",
    "creator": "artist",
    "rights": "copyright",
    "description": "description",
}


def read_metadata(image: Image.Image) -> Metadata:
    width, height = image.size
    # The TIFF reader gives the upright size itself.
    if image.format != "TIFF" and read_orientation(image) > 4:
        width, height = height, width
    # Cameras add a preview or a depth map to their JPEGs, which Pillow then calls MPO.
    format = "jpeg" if image.format == "MPO" else str(image.format).lower()
    metadata: Metadata = {"width": width, "height": height, "format": format}
    for read in (_exif, _position, _iptc, _xmp):
        # A damaged note is no reason to lose the picture.
        with suppress(*DAMAGED):
            for key, value in read(image):
                if isinstance(value, float):
                    metadata |= {key: round(value, 6)} if math.isfinite(value) else {}
                elif text := _text(value):
                    metadata[key] = text
    return metadata


def _exif(image: Image.Image) -> Fields:
    tags = {**read_exif(image), **read_exif(image).get_ifd(IFD.Exif)}
    yield "date", _date(tags.get(Base.DateTimeOriginal)) or _date(tags.get(Base.DateTime))
    for tag, key in EXIF_TEXT.items():
        # Pillow reads these as Latin-1, but most programs write UTF-8.
        value = tags.get(tag)
        yield key, value.encode("latin-1", "replace") if isinstance(value, str) else value
    for tag, key in WINDOWS_TEXT.items():
        yield key, bytes(tags.get(tag, b"")).decode("utf-16-le", "replace")
    for tag, key in EXIF_NUMBERS.items():
        if value := tags.get(tag):
            yield key, float(value[0] if isinstance(value, tuple) else value)


def _position(image: Image.Image) -> Fields:
    tags = read_exif(image).get_ifd(IFD.GPSInfo)
    for key, tag, side in (
        ("latitude", GPS.GPSLatitude, GPS.GPSLatitudeRef),
        ("longitude", GPS.GPSLongitude, GPS.GPSLongitudeRef),
    ):
        if tag in tags:
            degrees = sum(float(part) / 60**place for place, part in enumerate(tags[tag]))
            yield key, -degrees if tags.get(side) in ("S", "W") else degrees


def _iptc(image: Any) -> Fields:
    records = IptcImagePlugin.getiptcinfo(image) or {}
    for number, key in IPTC_TEXT.items():
        yield key, records.get((2, number))
    if not _date(read_exif(image).get_ifd(IFD.Exif).get(Base.DateTimeOriginal)):
        yield "date", _date(records.get((2, IPTC_DATE)))


def _xmp(image: Image.Image) -> Fields:
    packet = image.info.get("xmp")
    if not isinstance(packet, bytes) or b"<!DOCTYPE" in packet:
        return
    root = ElementTree.fromstring(packet.strip(b"\0 \r\n"))
    for name, key in DUBLIN_CORE.items():
        items = root.findall(f".//{{http://purl.org/dc/elements/1.1/}}{name}//{{*}}li")
        # Several titles are one title in several languages.
        yield key, [item.text for item in (items if key in ("keywords", "artist") else items[:1])]


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, map(_text, value)))[:MAX_TEXT]
    if isinstance(value, bytes):
        return _text(text_of(value.replace(b"\0", b" ")))
    return value.replace("\0", " ").strip()[:MAX_TEXT] if isinstance(value, str) else ""


def _date(value: object) -> str | None:
    digits = re.sub(r"\D", "", _text(value))
    with suppress(ValueError):
        if len(digits) == 8:
            return datetime.strptime(digits, "%Y%m%d").date().isoformat()
        return datetime.strptime(digits[:14], "%Y%m%d%H%M%S").isoformat()
    return None
