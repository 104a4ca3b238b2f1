import io
import json
import re
import struct
import zipfile

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from suchlike.errors import TooLarge, Unreadable
from suchlike.service import Preview, Source
from suchlike_model3d import samples
from suchlike_model3d.features.spherical_harmonics import DEFAULT
from suchlike_model3d.reading import read_model, scenes, surface
from suchlike_model3d.reading.geometry import from_polygons
from suchlike_model3d.reading.lines import Lines
from suchlike_model3d.service import SERVICE
from tests.bombs import doubling_3mf
from tests.model3d.shapes import built, model_of, read

CHAIR = built(samples.chair())
EXPORTS = {
    "stl": {"file_type": "stl"},
    "text stl": {"file_type": "stl_ascii"},
    "obj": {"file_type": "obj"},
    "off": {"file_type": "off"},
    "ply": {"file_type": "ply"},
    "text ply": {"file_type": "ply", "encoding": "ascii"},
    "glb": {"file_type": "glb"},
    "3mf": {"file_type": "3mf"},
    "dae": {"file_type": "dae"},
}
SQUARE = "v 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\n"


def exported(kind):
    content = CHAIR.export(**EXPORTS[kind])
    return content.encode() if isinstance(content, str) else content


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def apart(model, mesh=CHAIR):
    return np.linalg.norm(DEFAULT.extract(model).values - DEFAULT.extract(model_of(mesh)).values)


def gltf_with_buffer(folder, uri, buffer):
    files = trimesh.exchange.gltf.export_gltf(CHAIR.scene(), merge_buffers=True)
    header = json.loads(files["model.gltf"])
    buffer.write_bytes(files[header["buffers"][0]["uri"]])
    header["buffers"][0]["uri"] = uri
    return saved(folder, "chair.gltf", json.dumps(header))


@pytest.mark.parametrize("kind", EXPORTS)
@pytest.mark.parametrize("name", ["chair", "chair.jpg", "CHAIR.OBJ"])
def test_every_format_gives_the_same_model_under_any_name(tmp_path, kind, name):
    path = saved(tmp_path, name, exported(kind))
    model, metadata = read(path)
    assert SERVICE.recognises(Source(path))
    assert metadata["format"] == kind.split()[-1]
    assert metadata["triangles"] == len(CHAIR.faces)
    assert metadata["watertight"]
    sides = [metadata[side] for side in ("width", "height", "depth")]
    assert sides == pytest.approx(CHAIR.extents, rel=1e-4)
    assert apart(model) < 0.03


@pytest.mark.parametrize("kind", ["text stl", "obj", "off", "text ply"])
@pytest.mark.parametrize("newline", [b"\r\n", b"\r"])
def test_text_as_other_systems_save_it(tmp_path, kind, newline):
    content = b"\xef\xbb\xbf" + exported(kind).replace(b"\n", newline)
    assert apart(read(saved(tmp_path, "chair", content))[0]) < 0.03


@pytest.mark.parametrize(
    "change",
    [
        lambda stl: b"solid chair\n facet normal".ljust(80) + stl[80:],
        lambda stl: stl + b"\0\0padding",
        lambda stl: stl[:80] + bytes(4) + stl[84:],
        lambda stl: "Stuhl".encode("utf-8-sig").ljust(80) + stl[80:],
    ],
    ids=["begins with solid", "trailing bytes", "no count", "byte order mark"],
)
def test_careless_binary_stl(tmp_path, change):
    assert apart(read(saved(tmp_path, "chair.stl", change(exported("stl"))))[0]) < 0.03


def test_text_stl_in_capitals_with_decimal_commas(tmp_path):
    content = exported("text stl").upper().replace(b".", b",")
    assert apart(read(saved(tmp_path, "chair.stl", content))[0]) < 0.03


@pytest.mark.parametrize("kind", ["obj", "off", "text ply"])
def test_decimal_commas(tmp_path, kind):
    content = exported(kind).replace(b".", b",")
    assert apart(read(saved(tmp_path, "chair", content))[0]) < 0.03


@pytest.mark.parametrize("kind", ["off", "text ply"])
def test_commas_between_columns(tmp_path, kind):
    content = re.sub(rb"(?m)^(\S+\.\d+) (\S+) ", rb"\1,\2,", exported(kind))
    assert apart(read(saved(tmp_path, "chair", content))[0]) < 0.03


@pytest.mark.parametrize(
    ("mark", "separator"),
    [(".", ","), (".", ", "), (".", ";"), (".", "\t"), (",", " "), (",", ";"), (",", "\t")],
)
def test_a_table_of_points_as_any_locale_writes_it(tmp_path, mark, separator):
    rows = ["x y z", "0 0 0", "1.5 -2.25 0.5", "-0.5 1 3.75", "1 1 1"]
    text = "\r\n".join(rows).replace(".", mark).replace(" ", separator)
    metadata = read(saved(tmp_path, "scan.xyz", text.encode("utf-8-sig")))[1]
    assert [metadata[key] for key in ("width", "height", "depth", "vertices")] == [2, 3.25, 3.75, 4]


@pytest.mark.parametrize("separator", [",", ", "])
def test_commas_separate_whole_numbers_whatever_the_first_line(tmp_path, separator):
    text = "3 3\n0,0,0\n1,5,2\n3,1,7\n".replace(",", separator)
    metadata = read(saved(tmp_path, "scan.xyz", text))[1]
    assert [metadata[key] for key in ("width", "height", "depth")] == [3, 5, 7]


def test_obj_with_quads_relative_indices_and_no_materials(tmp_path):
    text = f"mtllib ../gone.mtl\no a\n{SQUARE}usemtl red\nf -4/1/1 -3/1/1 \\\n -2//1 -1 # top\n"
    text += "o b\nv 0 0 3\nv 1 0 3\nv 0 1 3\nf -3 -2 -1\nl 1 5\nv 99 99 99"
    _, metadata = read(saved(tmp_path, "parts.obj", text))
    assert (metadata["triangles"], metadata["width"], metadata["depth"]) == (3, 2, 3)
    assert not metadata["watertight"]


@pytest.mark.parametrize(("order", "word"), [("<", "little"), (">", "big")])
def test_binary_ply_with_mixed_polygons_and_extra_fields(tmp_path, order, word):
    header = (
        f"ply\nformat binary_{word}_endian 1.0\nelement vertex 5\nproperty uchar red\n"
        "property double x\nproperty float32 y\nproperty short z\nelement face 2\n"
        "property uchar flags\nproperty list ushort int vertex_indices\n"
        "property list uchar float texcoord\nend_header\n"
    )
    points = [(0, 0, 0), (2, 0, 0), (2, 1, 0), (0, 1, 0), (0, 0, 3)]
    body = b"".join(struct.pack(f"{order}Bdfh", 10, *point) for point in points)
    body += struct.pack(f"{order}BH4iBf", 0, 4, 0, 1, 2, 3, 1, 0.5)
    body += struct.pack(f"{order}BH3iB", 0, 3, 0, 1, 4, 0)
    _, metadata = read(saved(tmp_path, "mixed.ply", header.encode() + body))
    assert [metadata[key] for key in ("triangles", "width", "height", "depth")] == [3, 2, 1, 3]


@settings(max_examples=40)
@given(st.lists(st.floats(0.1, 1), min_size=4, max_size=30), st.permutations(range(3)))
def test_concave_polygons_keep_their_area(radii, axes):
    angles = np.arange(len(radii)) * 2 * np.pi / len(radii)
    star = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]) * np.c_[radii]
    cut = from_polygons(star[:, axes], np.arange(len(star)), np.array([len(star)]))
    area = np.dot(radii, np.roll(radii, 1)) * np.sin(angles[1]) / 2
    assert trimesh.Trimesh(cut.vertices, cut.faces).area == pytest.approx(area)


@settings(max_examples=60)
@given(st.floats(-1e30, 1e30), st.sampled_from(["{!r}", "{:+.9E}", "{:f}", "{:g}"]))
def test_numbers_read_as_python_reads_them(number, style):
    text = style.format(number)
    expected = pytest.approx([float(text), 7], rel=1e-12, abs=1e-200)
    assert Lines.scan(f"{text}\t7".encode()).numbers.tolist() == expected


def test_instances_all_count(tmp_path):
    scene = trimesh.Scene({"chair": CHAIR})
    shift = trimesh.transformations.translation_matrix((2, 0, 0))
    scene.graph.update("second", matrix=shift, geometry="chair")
    model, metadata = read(saved(tmp_path, "pair.glb", scene.export(file_type="glb")))
    assert metadata["triangles"] == 2 * len(CHAIR.faces)
    assert apart(model, CHAIR + CHAIR.copy().apply_transform(shift)) < 0.03


def test_nested_3mf_assemblies_count_whole(tmp_path):
    _, metadata = read(saved(tmp_path, "row.3mf", doubling_3mf(7)))
    assert (metadata["triangles"], metadata["width"]) == (128, 128)


def test_draco(tmp_path):
    content = trimesh.exchange.gltf.export_glb(CHAIR.scene(), extension_draco=True)
    assert b"KHR_draco_mesh_compression" in content
    assert apart(read(saved(tmp_path, "chair.glb", content))[0]) < 0.05


def test_quantised_gltf_positions(tmp_path):
    corners = np.array([(0, 0, 0, 0), (32767, 0, 0, 0), (0, 32767, 0, 0)], "<i2")
    accessor = {"bufferView": 0, "componentType": 5122, "count": 3, "type": "VEC3"}
    header = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [{"mesh": 0}, {"mesh": 0, "translation": [3, 0, 0], "scale": [2, 2, 2]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [accessor | {"normalized": True}],
        "bufferViews": [{"buffer": 0, "byteLength": 24, "byteStride": 8}],
        "buffers": [{"uri": saved(tmp_path, "a.bin", corners.tobytes()).name, "byteLength": 24}],
    }
    _, metadata = read(saved(tmp_path, "a.gltf", json.dumps(header)))
    assert (metadata["triangles"], metadata["width"], metadata["height"]) == (2, 5, 2)
    header["extensionsUsed"] = ["EXT_meshopt_compression"]
    with pytest.raises(Unreadable, match="meshopt"):
        read(saved(tmp_path, "a.gltf", json.dumps(header)))


def test_a_speck_far_off_does_not_change_the_shape(tmp_path):
    littered = CHAIR + samples.block((0.002, 0.002, 0.002), (300, 0, 0))
    model, metadata = read(saved(tmp_path, "chair.stl", littered.export(file_type="stl")))
    assert metadata["width"] > 300
    assert apart(model) < 0.03


def test_a_gltf_buffer_is_a_companion(tmp_path):
    (tmp_path / "scenes").mkdir()
    buffer = tmp_path / "my chair.bin"
    source = Source(gltf_with_buffer(tmp_path / "scenes", "../my%20chair.bin", buffer), tmp_path)
    assert SERVICE.companions(source) == [buffer.resolve()]
    assert apart(read_model(source)[0]) < 0.03
    with pytest.raises(Unreadable, match=r"one \.glb"):
        read_model(Source(source.path))
    buffer.unlink()
    with pytest.raises(Unreadable, match="missing"):
        read_model(source)


@pytest.mark.parametrize("uri", ["../secret.bin", "{secret}", "file://{secret}", "link.bin"])
def test_a_buffer_outside_the_folder_is_not_read(tmp_path, uri):
    root, secret = tmp_path / "root", tmp_path / "secret.bin"
    root.mkdir()
    (root / "link.bin").symlink_to(secret)
    source = Source(gltf_with_buffer(root, uri.format(secret=secret), secret), root)
    assert SERVICE.companions(source) == []
    with pytest.raises(Unreadable, match="outside its folder"):
        read_model(source)


def test_an_xml_entity_in_another_file_is_not_read(tmp_path):
    head, rest = exported("dae").decode().split("<float_array", 1)
    attributes, numbers = rest[: rest.index("<")].split(">")
    elsewhere = saved(tmp_path, "numbers.txt", numbers)
    entity = f'<!DOCTYPE COLLADA [<!ENTITY numbers SYSTEM "{elsewhere.as_uri()}">]><COLLADA'
    text = f"{head}<float_array{attributes}>&numbers;{rest[rest.index('<') :]}"
    with pytest.raises(Unreadable):
        scenes.read_collada(text.replace("<COLLADA", entity).encode())


@pytest.mark.parametrize("suffix", ["xyz", "ply", "obj", "glb"])
def test_a_point_cloud_is_the_shape_it_was_taken_from(tmp_path, suffix):
    car = built(samples.car())
    points = trimesh.sample.sample_surface(car, 8000, seed=1)[0]
    trimesh.PointCloud(points).export(tmp_path / f"scan.{suffix}")
    model, metadata = read(tmp_path / f"scan.{suffix}")
    assert (metadata["triangles"], metadata["vertices"]) == (0, 8000)
    assert apart(model, car) < apart(model) / 2


def test_a_dense_mesh_is_thinned_but_measured_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(surface, "DETAILED_ENOUGH", 10_000)
    ring = trimesh.creation.torus(1, 0.4, 256, 128)
    model, metadata = read(saved(tmp_path, "ring.ply", ring.export(file_type="ply")))
    assert metadata["triangles"] == len(ring.faces)
    assert len(model.upright.faces) < 15_000
    assert apart(model, ring) < 0.1


def test_faces_with_a_non_finite_corner_are_left_out(tmp_path):
    _, metadata = read(saved(tmp_path, "a.obj", SQUARE + "v nan 0 1e999\nf 1 2 3\nf 1 2 5\n"))
    assert (metadata["width"], metadata["vertices"]) == (2, 3)


@pytest.mark.parametrize("kind", sorted(set(EXPORTS) - {"obj"}))
def test_a_truncated_file_is_refused(tmp_path, kind):
    content = exported(kind)
    path = saved(tmp_path, f"chair.{kind.split()[-1]}", content[: 2 * len(content) // 3])
    with pytest.raises(Unreadable, match=r"cut short|damaged"):
        read(path)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.stl", "", "empty"),
        ("a.obj", "hello", "no triangles or points"),
        ("a.obj", SQUARE + "f 1 2 9", "does not have"),
        ("a.obj", SQUARE + "v 1 2", "too few numbers"),
        ("a.obj", "v 1 2 3\nv 1 2 3", "coincide"),
        ("a.obj", "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3", "no surface"),
        ("a.off", "OFF\n99999999999 1 0\n0 0 0\n", "cut short"),
        ("a.fbx", "Kaydara FBX Binary  \0", "FBX files cannot be read"),
        ("a.stp", "ISO-10303-21;\nHEADER;", "STEP files cannot be read"),
    ],
)
def test_a_bad_file_gets_its_reason(tmp_path, name, content, reason):
    with pytest.raises(Unreadable, match=reason):
        read(saved(tmp_path, name, content))


def test_a_scene_that_multiplies_past_the_limit_is_refused(tmp_path):
    scene = trimesh.Scene({"ball": trimesh.creation.icosphere(6)})
    for number in range(500):
        scene.graph.update(f"copy {number}", matrix=np.eye(4), geometry="ball")
    with pytest.raises(TooLarge, match="triangles"):
        read(saved(tmp_path, "balls.glb", scene.export(file_type="glb")))


def test_other_files_are_not_taken_for_models(tmp_path):
    with zipfile.ZipFile(tmp_path / "letter.docx", "w") as archive:
        archive.writestr("word/document.xml", "<a/>")
    saved(tmp_path, "package.json", '{"name": "meshes", "buffers": []}')
    saved(tmp_path, "table.csv", "1,2,3\n4,5,6\n")
    saved(tmp_path, "main.obj", b"\x64\x86\x03\0\0\0")
    saved(tmp_path, "notes.txt", "solid advice\nOFF we go")
    Image.new("RGB", (64, 64)).save(tmp_path / "photo.stl", "BMP")
    assert [path.name for path in tmp_path.iterdir() if SERVICE.recognises(Source(path))] == []


def test_a_thumbnail_shows_the_model_standing(sample_models):
    decoded = SERVICE.decode(Source(sample_models["wine-glass"]), frozenset([Preview]))
    (preview,) = (item for item in decoded if isinstance(item, Preview))
    widths = (np.array(Image.open(io.BytesIO(preview.jpeg)).convert("L")) < 235).sum(axis=1)
    bowl, stem, foot = widths[[70, 170, 222]]
    assert bowl > foot > 4 * stem > 0
