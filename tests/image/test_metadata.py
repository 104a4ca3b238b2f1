import struct

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from tests.image.pictures import assert_quarters, decoded, quarters, saved

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:title><rdf:Alt><rdf:li>Zürich</rdf:li><rdf:li>Zurigo</rdf:li></rdf:Alt></dc:title>
<dc:subject><rdf:Bag><rdf:li>lake</rdf:li><rdf:li>swan</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def metadata(path):
    return decoded(path)[1].metadata


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "heic"])
def test_exif(tmp_path, suffix):
    exif = Image.Exif()
    exif.update({Base.Model: "Model 1", Base.Artist: "Zoë".encode()})
    exif[IFD.Exif] = {Base.DateTimeOriginal: "2021:03:04 05:06:07", Base.FNumber: 2.8}
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (33.0, 30.0, 0.0), GPS.GPSLatitudeRef: "S"}
    expected = {
        "camera": "Model 1",
        "artist": "Zoë",
        "date": "2021-03-04T05:06:07",
        "aperture": 2.8,
        "latitude": -33.5,
    }
    found = metadata(saved(quarters(), tmp_path / f"a.{suffix}", exif=exif.tobytes()))
    assert expected.items() <= found.items()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_iptc(tmp_path, encoding):
    fields = [(5, "Café"), (25, "street"), (25, "night"), (55, "19990131"), (120, "A caption")]
    records = b"".join(
        struct.pack(">BBBH", 0x1C, 2, number, len(text.encode(encoding))) + text.encode(encoding)
        for number, text in fields
    )
    block = b"Photoshop 3.0\0" + b"8BIM\4\4\0\0" + struct.pack(">I", len(records)) + records
    extra = b"\xff\xed" + struct.pack(">H", len(block) + 2) + block
    expected = {
        "title": "Café",
        "keywords": "street, night",
        "date": "1999-01-31",
        "description": "A caption",
    }
    assert expected.items() <= metadata(saved(quarters(), tmp_path / "a.jpg", extra=extra)).items()


def test_xmp(tmp_path):
    found = metadata(saved(quarters(), tmp_path / "a.jpg", xmp=XMP))
    assert (found["title"], found["keywords"]) == ("Zürich", "lake, swan")


def test_an_unset_clock_gives_no_date(tmp_path):
    exif = Image.Exif()
    exif[Base.DateTime] = "0000:00:00 00:00:00"
    assert "date" not in metadata(saved(quarters(), tmp_path / "a.jpg", exif=exif))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_damaged_notes_do_not_lose_the_picture(tmp_path, suffix):
    path = saved(quarters(), tmp_path / f"a.{suffix}", exif=b"Exif\0\0nonsense", xmp=XMP[:99])
    (picture,), summary = decoded(path)
    assert_quarters(picture)
    assert set(summary.metadata) == {"width", "height", "format"}


def test_a_jpeg_with_a_preview_is_a_jpeg(tmp_path):
    path = tmp_path / "a.jpg"
    quarters().save(path, "MPO", save_all=True, append_images=[quarters((60, 40))])
    assert metadata(path)["format"] == "jpeg"
