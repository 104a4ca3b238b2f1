"""Triangles, and exact integrals over them, which do not depend on how a surface is cut up."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice

import numpy as np

from suchlike.vectors import Array


@dataclass(frozen=True)
class Mesh:
    vertices: Array
    """(N, 3) float64."""
    faces: Array
    """(M, 3) int32, wound either way."""

    @cached_property
    def corners(self) -> Array:
        """(3, M, 3): the first, second and third corner of every triangle."""
        corners: Array = self.vertices[self.faces.T]
        return corners

    @cached_property
    def vector_areas(self) -> Array:
        a, b, c = self.corners
        return np.cross(b - a, c - a) / 2

    @cached_property
    def areas(self) -> Array:
        areas: Array = np.linalg.norm(self.vector_areas, axis=1)
        return areas

    @cached_property
    def shares(self) -> Array:
        """Each triangle's part of the whole area."""
        shares: Array = self.areas / self.areas.sum()
        return shares

    def centroid(self) -> Array:
        centroid: Array = self.shares @ self.corners.mean(axis=0)
        return centroid

    def second_moments(self) -> Array:
        """The mean of x xT over the surface."""
        points = (*self.corners, self.corners.sum(axis=0))
        moments: Array = np.sum([(part.T * self.shares) @ part for part in points], axis=0) / 12
        return moments

    def mean_powers(self, values: Array) -> Iterator[Array]:
        """The surface means of f, f**2, f**3 and so on, for a linear f given at the vertices.

        Over a triangle, f**k averages to the mean of all products of k of its corner values.
        """
        a, b, c = values[self.faces.T]
        of_a = of_ab = of_abc = np.ones_like(a)
        for order in count(1):
            of_a = of_a * a
            of_ab = of_ab * b + of_a
            of_abc = of_abc * c + of_ab
            yield self.shares @ of_abc * 2 / ((order + 1) * (order + 2))

    def mean_power(self, values: Array, order: int) -> Array:
        return next(islice(self.mean_powers(values), order - 1, None))

    def sample(self, count: int) -> Array:
        """Points spread by area, in random order, and the same ones each time."""
        random = np.random.default_rng(0)
        faces = random.choice(len(self.faces), count, p=self.shares)
        weights = random.dirichlet((1, 1, 1), count)
        points: Array = np.einsum("nc,cnx->nx", weights, self.corners[:, faces])
        return points

    def turned(self, axes: Array) -> Mesh:
        """In the frame whose axes are the rows of `axes`."""
        return Mesh(self.vertices @ axes.T, self.faces)

    def keeping(self, faces: Array) -> Mesh:
        """Only the chosen faces, and the vertices that they use."""
        kept = self.faces[faces]
        used = np.zeros(len(self.vertices), bool)
        used[kept] = True
        return Mesh(self.vertices[used], (np.cumsum(used, dtype=np.int32) - 1)[kept])
