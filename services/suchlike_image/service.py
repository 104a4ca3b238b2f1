"""The image service."""

from suchlike.service import Service
from suchlike_image.decoding import decode, recognises
from suchlike_image.duplicates import PictureCopies
from suchlike_image.excerpt import excerpt
from suchlike_image.features import CATEGORIES
from suchlike_image.features.picture import Picture
from suchlike_image.features.reading import read_sketch, read_term
from suchlike_image.features.reading.opening import SUFFIXES
from suchlike_image.samples import write_samples

SERVICE = Service(
    name="image",
    version=1,
    suffixes=SUFFIXES,
    categories=CATEGORIES,
    recognises=recognises,
    decode=decode,
    terms={"image": read_term, "sketch": read_sketch, "text": lambda term: [term.text]},
    samples=write_samples,
    revive=Picture.from_preview,
    excerpt=excerpt,
    duplicates=PictureCopies(),
)
