"""Trained classes: those that ship, and reading one."""

from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

from safetensors import safe_open
from safetensors.numpy import load_file

from suchlike.classes import Arrays, Classifier
from suchlike.errors import NotFound
from suchlike.messages.classes import BuiltIn
from suchlike.service import TermInput
from suchlike_model3d.classes.membership import LOOKALIKE, judge
from suchlike_model3d.features import CLASS_FEATURES
from suchlike_model3d.features.density import Samples

SHIPPED = Path(__file__).with_name("builtin")
SHIPPED_LOOKALIKES = Path(__file__).with_name("lookalikes.safetensors")


@cache
def built_in() -> dict[str, BuiltIn]:
    found = {}
    for path in sorted(SHIPPED.glob("*.safetensors")):
        with safe_open(path, "numpy") as file:
            samples = file.get_slice(CLASS_FEATURES[0].collection).get_shape()[0]
            revision = sha256(path.read_bytes() + SHIPPED_LOOKALIKES.read_bytes()).hexdigest()[:8]
            found[path.stem] = BuiltIn(file.metadata()["description"], samples, revision)
    return found


def read(name: str, path: Path | None) -> Arrays:
    if path:
        return load_file(path)
    if name not in built_in():
        raise NotFound(f"No class named {name} is built in.")
    lookalikes = {LOOKALIKE + key: rows for key, rows in load_file(SHIPPED_LOOKALIKES).items()}
    return load_file(SHIPPED / f"{name}.safetensors") | lookalikes


def read_class_term(term: TermInput) -> Iterator[object]:
    yield Samples(term.text, read(term.text, term.source.path if term.source else None))


CLASSIFIER = Classifier(built_in, read, judge)
