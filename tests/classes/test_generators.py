import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from suchlike_model3d.classes import generator, parts
from suchlike_model3d.classes.builtin import SOURCES
from suchlike_model3d.classes.sampling import TILE, Sampler
from tests.model3d.shapes import read

HEADER = "import trimesh\nfrom suchlike_model3d.classes import generator\n"


def sampled(source, folder, count=4):
    (out := folder / "out").mkdir()
    Sampler(out, count, seed=0, seconds=300).run(str(source))
    return out


def fault(source, folder):
    with pytest.raises(SystemExit):
        sampled(source, folder)
    return (folder / "out/fault.txt").read_text()


@given(st.integers(1, 30), st.integers(0, 1000))
def test_samples_spread_evenly_over_every_range(thirds, seed):
    domains = {"size": (2, 5), "sides": range(3, 9, 2), "kind": ["a", None, True]}
    drawn = generator(**domains)(print).draw(3 * thirds, seed)
    assert drawn == generator(**domains)(print).draw(3 * thirds, seed)
    assert sorted(int(one["size"]) for one in drawn) == sorted([2, 3, 4] * thirds)
    assert sorted(one["sides"] for one in drawn) == sorted([3, 5, 7] * thirds)
    assert sum(one["kind"] is None for one in drawn) == thirds


@pytest.mark.parametrize("domain", [3, "ab", (1, 2, 3), ("a", "b"), (0, np.inf), [], range(0)])
def test_a_parameter_needs_a_range(domain):
    with pytest.raises(ValueError, match="size="):
        generator(size=domain)


def test_each_form_of_mesh_gives_the_same_model():
    box = trimesh.creation.box((1, 2, 3))
    halves = box.submesh([range(6), range(6, 12)])
    forms = box, halves, tuple(halves), trimesh.Scene(halves), (box.vertices.tolist(), box.faces)
    for form in forms:
        model = generator()(lambda form=form: form).build({})
        extent = np.ptp(model.upright.vertices, axis=0)
        assert extent / extent[0] == pytest.approx([1, 3, 2])


def test_a_loft_is_a_closed_solid():
    prism = parts.loft(parts.ring(1, 0, 4), parts.ring(1, 3, 4))
    assert prism.is_watertight
    assert [one.volume for one in parts.mirrored(prism)] == pytest.approx([6, 6])


@pytest.mark.parametrize("name", SOURCES)
def test_a_built_in_generator_gives_different_meshes_and_a_sheet(name, tmp_path):
    out = sampled(name, tmp_path, count=8)
    assert len({path.read_bytes() for path in out.glob("mesh-*.stl")}) == 8
    assert Image.open(out / "sheet.png").size == (4 * TILE, 2 * TILE)
    assert (out / "description.txt").read_text().endswith(".")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("1 / (sides - 5)", "failed on line 5: ZeroDivisionError"),
        ("None", "failed: It returned NoneType"),
        ("trimesh.Trimesh()", "failed: Its mesh has no surface"),
        ("[(0, 0, 0), (1, 0, 0), (0, float('nan'), 0)], [(0, 1, 2)]", "failed: Some of its vert"),
        ("[(0, 0, 0)], [(0, 1, 2)]", "failed: IndexError"),
        ("exit()", "failed: it ended the process"),
    ],
)
def test_a_failure_names_the_parameters(body, reason, tmp_path):
    script = f"@generator(sides=[5], lid=['flat'])\ndef cup(sides, lid):\n    return {body}\n"
    (tmp_path / "cup.py").write_text(HEADER + script)
    assert f"cup(sides=5, lid='flat') {reason}" in fault(tmp_path / "cup.py", tmp_path)


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("def cup(:", "SyntaxError"),
        ("def cup(): pass", "no function that is marked with @generator"),
        ("@generator(size=3)\ndef cup(size): pass", "line 3: ValueError: size=3 is not a range"),
        ("cup = mug = generator()(print)", "cup.py:NAME: cup, mug"),
    ],
)
def test_a_file_without_one_generator_says_why(script, reason, tmp_path):
    (tmp_path / "cup.py").write_text(HEADER + script)
    assert reason in fault(tmp_path / "cup.py", tmp_path)


def test_a_folder_gives_its_models_as_they_stand(tmp_path):
    (folder := tmp_path / "examples/inner").mkdir(parents=True)
    box = trimesh.creation.box((1, 2, 3))
    for name in ("a.OBJ", "b.stl"):
        box.export(folder / name, file_type=name[2:].lower())
    for name in ("._b.stl", "notes.txt"):
        (folder / name).write_text("no model")
    meshes = sorted(sampled(folder.parent, tmp_path).glob("mesh-*"))
    assert [np.ptp(read(path)[0].upright.vertices, axis=0).argmax() for path in meshes] == [2, 1]


def test_a_damaged_example_is_named(tmp_path):
    (tmp_path / "broken.stl").write_text("no model")
    assert "broken.stl: This is not a 3D model" in fault(tmp_path, tmp_path)
