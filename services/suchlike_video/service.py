"""The video service's declaration."""

from suchlike.service import Service
from suchlike_image.features.picture import Picture
from suchlike_image.features.reading import read_term
from suchlike_video.decoding import decode, recognises, resume
from suchlike_video.duplicates import VideoCopies
from suchlike_video.excerpt import excerpt
from suchlike_video.features import CATEGORIES
from suchlike_video.movie import SUFFIXES
from suchlike_video.samples import write_samples
from suchlike_video.subtitle_tracks import SIDECAR_SUFFIXES, sidecars
from suchlike_video.terms import read_clip, read_paths

SERVICE = Service(
    name="video",
    version=1,
    suffixes=SUFFIXES,
    categories=CATEGORIES,
    recognises=recognises,
    decode=decode,
    resume=resume,
    terms={
        "video": read_clip,
        "image": read_term,
        "motion": read_paths,
        "text": lambda term: [term.text],
    },
    samples=write_samples,
    revive=Picture.from_preview,
    companions=sidecars,
    sidecar_suffixes=SIDECAR_SUFFIXES,
    excerpt=excerpt,
    duplicates=VideoCopies(),
)
