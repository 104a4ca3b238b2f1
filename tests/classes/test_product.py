"""Classes through the command line and the API, in a library that needs no neural network."""

import json

import pytest
import trimesh
from PIL import Image

from suchlike.api.classes import NewClass
from suchlike.errors import BadRequest, NotFound, Unavailable, Unreadable
from suchlike_model3d import samples
from suchlike_model3d.classes.builtin.gear import gear
from suchlike_model3d.classes.builtin.sedan import sedan
from tests.model3d.shapes import built, moved
from tests.support import Product, settled

WASHER = '''
import os
import trimesh
from suchlike_model3d.classes import generator

@generator(hole=(0.4, 0.6), thickness=(0.08, 0.2))
def washer(hole, thickness):
    """A flat ring."""
    print("in process", os.getppid())
    return trimesh.creation.annulus(hole, 1, thickness)
'''


def washer(hole):
    return trimesh.creation.annulus(hole, 1, 0.13)


def washers():
    return [washer(hole).export(file_type="stl") for hole in (0.45, 0.5, 0.55)]


def tagged(client, name):
    return sorted(one.name for one in client.objects(where=[f"class={name}"]).results)


def class_blobs(client):
    return sorted(client.product.library.glob("blobs/classes/*/*"))


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("classes")
    (folder := scratch / "models").mkdir()
    meshes = {
        "sedan.stl": built(sedan(0.4, 0.3, 0.55, 0.07, 0.5, True)),
        "gear.ply": built(gear(12, 3, 0.3, 0.2, "solid")),
        "mug.obj": built(samples.mug()),
        "washer.glb": washer(0.48),
    }
    for seed, (name, mesh) in enumerate(meshes.items()):
        moved(mesh, seed).export(folder / name)
    product = Product(scratch / "library", services="model3d", workers=1)
    product.environment["XDG_CACHE_HOME"] = str(scratch / "cache")
    with product.serving() as client:
        product.run("index", folder, "--category", "hid")
        client.product, client.folder = product, folder
        yield client


@pytest.fixture
def name(client):
    yield "washer"
    client.remove_class("washer")
    assert not class_blobs(client)


def test_built_in_classes_find_and_tag_with_no_set_up(client):
    listed = {one.name: one for one in client.classes()}
    assert len(listed) == 8
    assert {one.name for one in listed.values() if one.members} == {"sedan", "gear"}
    best = client.search(class_name="Sedan").results[0]
    assert (best.name, best.tags) == ("sedan.stl", ["sedan"])
    (membership,) = client.object(best.id).classes
    assert membership.description == listed["sedan"].description
    assert client.request("GET", "/v1/classes/gear/thumbnail").startswith(b"\xff\xd8")


def test_a_generator_runs_here_and_its_class_tags_later_models(client, name, tmp_path):
    (tmp_path / "washer.py").write_text(WASHER)
    remote = Product(tmp_path / "unused", url=client.url)
    options = "--samples", 8, "--sheet", tmp_path / "sheet.png", "--json"
    done = remote.run("classes", "add", name, tmp_path / "washer.py", *options)
    added = {"name": name, "description": "A flat ring.", "built_in": False, "samples": 8}
    assert json.loads(done.stdout) == added | {"members": 1}
    assert "in process" in done.stderr
    assert f"in process {client.process.pid}\n" not in done.stderr
    assert Image.open(tmp_path / "sheet.png").width > 256
    assert client.search(class_name=name).results[0].name == "washer.glb"

    moved(washer(0.53), 9).export(later := client.folder / "later.stl")
    client.index(client.folder, categories=["hid"])
    settled(client)
    assert tagged(client, name) == ["later.stl", "washer.glb"]
    later.unlink()
    client.index(client.folder, categories=["hid"])
    settled(client)


def test_a_class_learns_what_the_library_gains_and_respects_the_user(client, name):
    client.add_class(name, NewClass(washers()))
    (member,) = client.objects(where=[f"class={name}"]).results
    client.tag(member.id, remove=[name])
    client.index(client.folder, categories=["salientviews", "relief"])
    settled(client)
    assert client.search(class_name=name, categories=["salientviews"]).results[0].id == member.id
    assert not tagged(client, name)
    assert tagged(client, "sedan") == ["sedan.stl"]

    client.add_class(name, NewClass(washers(), categories=["hid"]))
    assert tagged(client, name) == ["washer.glb"]
    with pytest.raises(Unavailable, match="not been trained for salientviews"):
        client.search(class_name=name, categories=["salientviews"])


def test_a_failed_replacement_leaves_the_class_as_it_was(client, name):
    client.add_class(name, NewClass(washers(), "A ring"))
    blobs = class_blobs(client)
    with pytest.raises(Unreadable, match="Cannot read mesh 4: "):
        client.add_class(name, NewClass([*washers(), WASHER.encode()]))
    assert class_blobs(client) == blobs
    assert tagged(client, name) == ["washer.glb"]
    assert client.request("GET", f"/v1/classes/{name}/thumbnail").startswith(b"\xff\xd8")


def test_removing_a_class_takes_only_its_own_tags(client):
    mug = client.object(client.folder / "mug.obj").id
    client.tag(mug, "gear")
    client.remove_class("gear")
    client.index(client.folder, categories=["hid"])
    settled(client)
    assert [one.id for one in client.objects(where=["tag=gear"]).results] == [mug]
    with pytest.raises(NotFound, match="classes add gear"):
        client.search(class_name="gear")
    assert client.add_class("gear", NewClass()).members == 1


@pytest.mark.parametrize(
    ("name", "new", "reason"),
    [
        ("-x", NewClass(washers()), "name starts with"),
        ("x" * 65, NewClass(washers()), "64 characters"),
        ("ring", NewClass(), "at least one mesh"),
        ("ring", NewClass([b""] * 201), "200"),
        ("ring", NewClass(washers(), categories=["copy"]), "needs a term of type model3d"),
    ],
)
def test_a_wrong_class_is_refused(client, name, new, reason):
    with pytest.raises(BadRequest, match=reason):
        client.add_class(name, new)
    with pytest.raises(NotFound, match="There are: airplane, bolt"):
        client.remove_class(name)


def test_a_generator_that_hangs_is_ended_and_named(tmp_path):
    (tmp_path / "slow.py").write_text(
        WASHER.replace("    return", "    os.read(os.pipe()[0], 1)\n    return")
    )
    product = Product(tmp_path / "library", patience=5)
    done = product.run("classes", "add", "slow", tmp_path / "slow.py", status=1)
    assert "washer(hole=0." in done.stderr
    assert not product.library.exists()
