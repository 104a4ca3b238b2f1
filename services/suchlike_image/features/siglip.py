"""SigLIP (Zhai and others, 2023), which puts pictures and text in one space of unit vectors."""

import string
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from suchlike.vectors import Array
from suchlike_image.features.models import Model, open_session, patches
from suchlike_image.features.picture import squeezed

SIZE = 768
SIDE = 224
PATCH = 16
TEXT_TOKENS = 64
END_OF_TEXT = 1

# How many of the 196 tokens each layer merges away. A layer can merge at most half of its own.
PHOTO_MERGES = (4, 8, 12, 24, 28, 24, 14, 8, 6, 6, 6, 6)
PLAIN_GROUND_MERGES = (40, 24, 16, 12, 12, 12, 8, 8, 4, 4, 4, 4)


def _convert(source: Path, target: Path) -> None:
    from suchlike_image.features.siglip_graphs import write_graphs

    write_graphs(source, target)


MODEL = Model("google/siglip-base-patch16-224", ("spiece.model", "model.safetensors"), 2, _convert)
_loading = threading.Lock()


def embed_pictures(pictures: Iterable[Array], merges: Sequence[int] = PHOTO_MERGES) -> Array:
    """RGB arrays of any size, in uint8, to rows of `SIZE`."""
    schedule = np.array(merges, np.int64)[:, None]
    rows = []
    for rgb in pictures:
        pixels = squeezed(rgb, SIDE).astype(np.float32) / 127.5 - 1
        inputs = {"patches": patches(pixels, PATCH), "merges": schedule}
        rows.append(_session("vision.onnx").run(None, inputs)[0])
    return unit(np.concatenate(rows))


def embed_text(text: str) -> Array | None:
    """One row of `SIZE`. None for mere punctuation, which the model does not read."""
    tokenizer, words = _vocabulary()
    plain = " ".join(text.lower().translate(str.maketrans("", "", string.punctuation)).split())
    if not plain:
        return None
    tokens = tokenizer.encode(plain.encode(errors="ignore"))[: TEXT_TOKENS - 1]
    # It was trained on padded text, and answers from the last place.
    tokens += [END_OF_TEXT] * (TEXT_TOKENS - len(tokens))
    return unit(_session("text.onnx").run(None, {"words": words[tokens].astype(np.float32)})[0])


def unit(rows: Array) -> Array:
    return np.asarray(rows / np.linalg.norm(rows, axis=-1, keepdims=True))


@cache
def start_loading_vision() -> None:
    """Once, in a thread: ONNX Runtime loads without Python's lock, while a query is decoded."""

    def load() -> None:
        with suppress(Exception):  # `embed_pictures` meets the same error, and reports it.
            _session("vision.onnx")

    threading.Thread(target=load).start()


def _session(graph: str) -> Any:
    with _loading:
        return _loaded(graph)


@cache
def _loaded(graph: str) -> Any:
    return open_session(MODEL.folder(download=False) / graph)


@cache
def _vocabulary() -> tuple[Any, Array]:
    from sentencepiece import SentencePieceProcessor

    folder = MODEL.folder(download=False)
    tokenizer = SentencePieceProcessor(model_proto=(folder / "spiece.model").read_bytes())
    return tokenizer, np.load(folder / "words.npy", mmap_mode="r")
