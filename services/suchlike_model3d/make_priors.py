"""Writes `features/priors.safetensors` from the sample models, stretched and turned at random.

The stored vectors of `semantic` and `shape_views` depend on it.
"""

from collections.abc import Iterator

import numpy as np
import trimesh
from safetensors.numpy import save_file

from suchlike.vectors import Array
from suchlike_image.features import siglip
from suchlike_model3d.features import dino, priors, semantic, shape_relief, shape_views
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.model import Model
from suchlike_model3d.samples import SAMPLES

VARIANTS = 4


def variants() -> Iterator[Model]:
    random = np.random.default_rng(0)
    for parts in SAMPLES.values():
        mesh = trimesh.Scene(parts()).to_mesh()
        for quarter in range(VARIANTS):
            turn = trimesh.transformations.rotation_matrix(quarter * np.pi / 2, (0, 0, 1))[:3, :3]
            vertices = np.array(mesh.vertices) @ turn * np.exp(random.normal(0, 0.15, 3))
            plain = Mesh(vertices, np.array(mesh.faces, np.int32))
            yield Model(plain.keeping(plain.areas > 0), up="z")


def uprightness(embeddings: Array, upright: int) -> Array:
    """The direction from tipped views to upright ones, which each model has first."""
    return siglip.unit(embeddings[:, :upright].mean((0, 1)) - embeddings[:, upright:].mean((0, 1)))


def main() -> None:
    siglip.MODEL.folder()
    dino.MODEL.folder()
    models = list(variants())
    portraits = np.array([semantic.embed_portraits(model) for model in models])
    views = np.array([shape_views.embed_views(model.upright) for model in models])
    reliefs = np.array([shape_relief.relief(model.posed) for model in models])
    arrays = {
        "semantic_upright": uprightness(portraits, 1),
        "views_upright": uprightness(views, 2),
        "relief_mean": reliefs.mean(axis=0)[shape_relief.arrangements()].mean(axis=0),
    }
    save_file({name: array.astype(np.float32) for name, array in arrays.items()}, priors.PATH)


if __name__ == "__main__":
    main()
