"""What the image and 3D services make for a browser."""

import io

import numpy as np
import pytest
import trimesh
from PIL import Image
from PIL.ExifTags import Base

from suchlike.errors import BadRequest
from suchlike.service import Source
from suchlike_image import excerpt as image
from suchlike_model3d import excerpt as model3d


def shown(path, start=0):
    return Image.open(io.BytesIO(image.excerpt(Source(path), start, start + 1).content))


@pytest.mark.parametrize("suffix", ["jpg", "tif"])
def test_a_large_picture_is_reduced_and_upright(tmp_path, suffix):
    picture = Image.new("RGB", (2 * image.SIDE, 400), "blue")
    picture.paste("red", (0, 0, image.SIDE, 400))
    (exif := Image.Exif())[Base.Orientation] = 6
    picture.save(path := tmp_path / f"wide.{suffix}", exif=exif)
    jpeg = shown(path)
    assert (jpeg.format, jpeg.size) == ("JPEG", (200, image.SIDE))
    assert jpeg.getpixel((100, 100)) == pytest.approx((255, 0, 0), abs=5)


def test_a_start_names_a_page(tmp_path):
    first, second = Image.new("L", (8, 8)), Image.new("L", (9, 9))
    first.save(path := tmp_path / "pages.tif", save_all=True, append_images=[second])
    assert shown(path, 1.5).size == (9, 9)
    with pytest.raises(BadRequest, match="no page 3"):
        shown(path, 2)


def test_a_dense_model_is_thinned_and_stands_on_y(tmp_path, monkeypatch):
    monkeypatch.setattr(model3d, "TRIANGLES", 2000)
    trimesh.creation.icosphere(5).apply_scale((1, 2, 3)).export(path := tmp_path / "egg.stl")
    mesh = trimesh.load_mesh(io.BytesIO(model3d.excerpt(Source(path), 0, 1).content), "stl")
    assert 1000 < len(mesh.faces) < 3000
    assert mesh.extents / mesh.extents[0] == pytest.approx(np.array([1, 3, 2]), rel=0.05)
