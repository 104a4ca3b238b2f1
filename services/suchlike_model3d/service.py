"""The 3D service: meshes, scenes and point clouds, each as one segment."""

from collections.abc import Iterator
from pathlib import Path

from suchlike.service import Preview, Service, Source, Summary, TermInput
from suchlike_image.features.reading import read_sketch, read_term
from suchlike_model3d.classes.trained import CLASSIFIER, read_class_term
from suchlike_model3d.duplicates import ModelCopies
from suchlike_model3d.excerpt import excerpt
from suchlike_model3d.features import CATEGORIES
from suchlike_model3d.reading import companions, read_model
from suchlike_model3d.reading.formats import SUFFIXES, recognises
from suchlike_model3d.thumbnails import thumbnail


def decode(source: Source, wanted: frozenset[type]) -> Iterator[object]:
    model, metadata = read_model(source)
    yield model
    if Preview in wanted:
        yield thumbnail(model)
    yield Summary(metadata=metadata)


def read_model_term(term: TermInput) -> Iterator[object]:
    yield read_model(term.file)[0]


def samples(folder: Path) -> None:
    from suchlike_model3d.samples import write_samples

    write_samples(folder)


SERVICE = Service(
    name="model3d",
    version=1,
    suffixes=SUFFIXES,
    categories=CATEGORIES,
    recognises=recognises,
    decode=decode,
    terms={
        "model3d": read_model_term,
        "class": read_class_term,
        "image": read_term,
        "sketch": read_sketch,
        "text": lambda term: [term.text],
    },
    samples=samples,
    classifier=CLASSIFIER,
    companions=companions,
    excerpt=excerpt,
    duplicates=ModelCopies(),
)
