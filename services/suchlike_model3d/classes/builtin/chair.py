"""Choices between kinds of part. The seat is 1 wide, and the back is towards y."""

import numpy as np
from trimesh import Trimesh

from suchlike.vectors import Array
from suchlike_model3d.classes import generator
from suchlike_model3d.classes.parts import around, block, hull, mirrored, rod


@generator(
    base=["legs", "braced", "braced", "swivel"],
    back=["panel", "rails", "spindles"],
    arms=[False, False, True],
    seat=(0.8, 1.2),
    height=(0.9, 1.45),
    lean=(0.0, 0.22),
    timber=(0.03, 0.06),
    bars=range(2, 6),
)
def chair(
    base: str,
    back: str,
    arms: bool,
    seat: float,
    height: float,
    lean: float,
    timber: float,
    bars: int,
) -> list[Trimesh]:
    """A seat for one person with a backrest, on four legs or a swivel base."""
    edge = 0.5 - timber

    def on_back(x: float, share: float) -> Array:
        return np.array([x, edge + lean * share, seat + height * share])

    def board(low: float, high: float, depth: float) -> Trimesh:
        faces = (0, -depth / 2, 0), (0, depth / 2, 0)
        return hull(*(on_back(edge, share) + face for share in (low, high) for face in faces))

    halves = []
    if arms:
        elbow = (edge, -0.3, seat + 0.45)
        halves += [rod(on_back(edge, 0.45 / height), elbow, timber, 8)]
        halves += [rod((edge, -0.3, seat), elbow, timber, 8)]
    if base == "swivel":
        spoke = rod((0, 0, 0.2), (0.6, 0, 0.13), 0.045, 8)
        castor = rod((0.58, -0.04, 0.06), (0.58, 0.04, 0.06), 0.06, 10)
        stem = rod((0, 0, 0.15), (0, 0, seat), 0.06, 12)
        spine = rod(on_back(0, 0), on_back(0, 0.5), 0.05, 8)
        cushions = block((1, 1, 0.16), (0, 0, seat)), board(0.4 - 0.08 * bars, 0.95, 0.15)
        return [*around(5, spoke, castor), stem, spine, *cushions, *mirrored(*halves)]

    parts = [block((1, 1, 2 * timber), (0, 0, seat))]
    halves += [block((2 * timber, 2 * timber, seat), (edge, y, seat / 2)) for y in (-edge, edge)]
    halves += [rod(on_back(edge, 0), on_back(edge, 1), 1.1 * timber, 8)]
    if base == "braced":
        parts += around(4, block((timber, 2 * edge, 1.3 * timber), (edge, 0, 0.36 * seat)))
    if back == "panel":
        parts += [board(0.7 - 0.13 * bars, 1, 1.4 * timber)]
    elif back == "rails":
        parts += [board(top - 0.11, top, timber) for top in np.linspace(0.98, 0.2, bars + 1)[:-1]]
    else:
        places = np.linspace(-edge, edge, bars + 3)[1:-1]
        parts += [rod(on_back(x, 0), on_back(x, 0.9), 0.6 * timber, 6) for x in places]
        parts += [board(0.82, 1, 1.2 * timber)]
    return [*parts, *mirrored(*halves)]
