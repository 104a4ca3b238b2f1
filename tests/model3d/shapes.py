"""Meshes for the tests, and a library of them behind the service's own verbs."""

import os

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from suchlike import messages
from suchlike.runtime import Runtime
from suchlike.service import Source
from suchlike.settings import Settings
from suchlike.vectors import Matches, objects_of
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.model import Model
from suchlike_model3d.reading import read_model
from suchlike_model3d.service import SERVICE


def built(parts):
    return trimesh.util.concatenate(parts)


def moved(mesh, seed):
    """Turned, scaled and shifted at random."""
    random = np.random.default_rng(seed)
    turned = Rotation.random(rng=random).apply(np.array(mesh.vertices))
    vertices = (turned + random.normal(size=3) * 5) * 10 ** random.uniform(-1, 2)
    return trimesh.Trimesh(vertices, mesh.faces, process=False)


def recut(mesh):
    """The same surface with one half cut far finer, and wound the other way."""
    for _ in range(2):
        half = np.flatnonzero(mesh.triangles_center[:, 0] > mesh.centroid[0])
        mesh = mesh.subdivide(half)
    return trimesh.Trimesh(mesh.vertices, mesh.faces[:, ::-1], process=False)


def model_of(mesh):
    plain = Mesh(np.array(mesh.vertices), np.array(mesh.faces, np.int32))
    return Model(plain.keeping(plain.areas > 0))


def read(path):
    return read_model(Source(path, path.parent))


class Library:
    def __init__(self, folder, paths, features):
        self.runtime = Runtime(SERVICE, Settings(library=folder))
        self.paths = list(paths)
        self.versions = {feature.name: str(feature.version) for feature in features}
        for number, path in enumerate(self.paths):
            media = messages.MediaRef(os.fsencode(path))
            self.runtime.handle(messages.Extract(number, media, self.versions, fresh=True))
        self.runtime.handle(messages.Store(dict.fromkeys(range(len(self.paths)), self.versions)))

    def search(self, feature, path=None, term="model3d", **content):
        """(stem, score, verified) of each match, best first."""
        versions = {feature.name: self.versions[feature.name]}
        media = path and messages.MediaRef(os.fsencode(path))
        described = self.runtime.handle(messages.Describe(term, versions, media, **content))
        request = messages.Match([messages.MatchTerm(described.features)], versions, 20)
        found = self.runtime.handle(request).terms[0].get(feature.name, Matches.merge())
        stems = [self.paths[number].stem for number in objects_of(found.segments)]
        return list(zip(stems, found.scores.tolist(), found.verified.tolist(), strict=True))
