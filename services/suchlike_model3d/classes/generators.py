"""A function with a range for each parameter, and random points of that domain (paper, 3)."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from suchlike.errors import Unreadable
from suchlike_model3d.features.mesh import Mesh
from suchlike_model3d.features.model import Model

Domain = tuple[float, float] | range | list[Any]
"""Any number from one to the other; one of some whole numbers; or one of some values."""


@dataclass(frozen=True)
class Generator:
    function: Callable[..., Any]
    domains: Mapping[str, Domain]

    def __call__(self, *arguments: Any, **parameters: Any) -> Any:
        return self.function(*arguments, **parameters)

    @property
    def description(self) -> str:
        """The first paragraph of the function's docstring."""
        return " ".join((inspect.getdoc(self.function) or "").split("\n\n")[0].split())

    def build(self, parameters: Mapping[str, Any]) -> Model:
        mesh = _mesh_of(self.function(**parameters))
        if not np.isfinite(mesh.vertices).all():
            raise Unreadable("Some of its vertices are not finite.")
        if not mesh.areas.any():
            raise Unreadable("Its mesh has no surface.")
        return Model(mesh.keeping(mesh.areas > 0), up="z")

    def draw(self, count: int, seed: int) -> list[dict[str, Any]]:
        """A Latin hypercube: even a few samples spread evenly over each parameter's range."""
        random = np.random.default_rng(seed)
        shares = {
            name: ((random.permutation(count) + random.random(count)) / count).tolist()
            for name in self.domains
        }
        return [
            {name: _value(domain, shares[name][row]) for name, domain in self.domains.items()}
            for row in range(count)
        ]


def generator(**domains: Domain) -> Callable[[Callable[..., Any]], Generator]:
    """Marks a function that returns a mesh with z up, and gives each parameter its range."""
    for name, domain in domains.items():
        if not (len(domain) if isinstance(domain, range | list) else _is_interval(domain)):
            raise ValueError(
                f"{name}={domain!r} is not a range. Give (low, high), a range() or a list."
            )
    return lambda function: Generator(function, domains)


def _mesh_of(built: object) -> Mesh:
    import trimesh

    if isinstance(built, trimesh.Scene):
        built = built.to_mesh()
    elif isinstance(built, list | tuple) and built:
        if all(isinstance(part, trimesh.Trimesh) for part in built):
            built = trimesh.util.concatenate(built)
        elif len(built) == 2:
            built = trimesh.Trimesh(built[0], built[1], process=False)
    if not isinstance(built, trimesh.Trimesh):
        raise Unreadable(
            f"It returned {type(built).__name__}, where a Trimesh, a list of them, a Scene or "
            "(vertices, faces) is needed."
        )
    return Mesh(np.array(built.vertices), np.array(built.faces, np.int32).reshape(-1, 3))


def _is_interval(domain: object) -> bool:
    ends = domain if isinstance(domain, tuple) else ()
    return len(ends) == 2 and all(isinstance(end, Real) and math.isfinite(end) for end in ends)


def _value(domain: Domain, share: float) -> Any:
    if isinstance(domain, tuple):
        return domain[0] + share * (domain[1] - domain[0])
    return domain[int(share * len(domain))]
