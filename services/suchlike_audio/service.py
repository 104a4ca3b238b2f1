"""The audio service's declaration."""

from suchlike.service import Service
from suchlike_audio.decoding import decode, read_term, recognises
from suchlike_audio.duplicates import RecordingCopies
from suchlike_audio.excerpt import excerpt
from suchlike_audio.features import CATEGORIES
from suchlike_audio.samples import write_samples

SUFFIXES = (
    "aac ac3 aif aifc aiff amr ape au bwf caf dsf dss dts eac3 flac m4a m4b m4r mka mp2 mp3 mpc "
    "kar mid midi rmi "
    "oga ogg oma opus ra rf64 shn snd spx sph tak tta voc w64 wav wave weba wma wv"
)

SERVICE = Service(
    name="audio",
    version=1,
    suffixes=tuple(f".{suffix}" for suffix in SUFFIXES.split()),
    categories=CATEGORIES,
    recognises=recognises,
    decode=decode,
    terms={"audio": read_term, "hum": read_term},
    samples=write_samples,
    excerpt=excerpt,
    duplicates=RecordingCopies(),
)
