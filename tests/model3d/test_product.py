import trimesh

from tests.model3d.shapes import moved
from tests.support import Product


def test_the_default_ranking_needs_no_downloaded_model(sample_models, tmp_path):
    product = Product(tmp_path / "library", services="model3d", models=tmp_path, workers=1)
    product.environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    product.run("index", sample_models["chair"].parent)
    assert product.json("status")["postponed"]

    moved(trimesh.load_mesh(sample_models["chair"]), 0).export(tmp_path / "copy.stl")
    first, second, *_ = product.json("search", tmp_path / "copy.stl")["results"]
    assert (first["name"], first["verified"]) == ("chair.obj", True)
    assert (second["name"], second["verified"]) == ("armchair.obj", False)
