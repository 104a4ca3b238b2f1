import os
import subprocess
import sys

import pytest

from suchlike_audio.features.mel import mel_bank
from suchlike_audio.samples import RATE, REED, TUNES, write_samples
from tests.audio.media import cut, music, noise, write
from tests.support import Product


def test_ranks_the_recording_then_a_version_then_a_like_sound(tmp_path):
    folder = tmp_path / "sounds"
    write_samples(folder)
    write(folder / "same instrument.wav", music(8, key=61, bpm=98))
    write(folder / "hiss.wav", noise(20))
    product = Product(tmp_path / "library", services="audio", workers=1)
    product.run("index", folder)

    clip = write(tmp_path / "clip.wav", cut(TUNES["Morning walk"].render(), 6, 15))
    results = product.json("search", clip)["results"]
    assert [(hit["name"], hit["verified"]) for hit in results[:3]] == [
        ("morning-walk.mp3", True),
        ("morning-walk-for-reeds.mp3", False),
        ("same instrument.wav", False),
    ]
    assert results[-1]["name"] == "hiss.wav"
    assert results[0]["segments"][0]["at"] == pytest.approx(6, abs=0.1)


def test_a_query_loads_neither_librosa_nor_numba(tmp_path):
    clip = write(tmp_path / "clip.wav", cut(music(1, partials=REED), 0, 5), RATE)
    script = f"""
import sys, pathlib
from suchlike.service import Source, TermInput
from suchlike_audio.service import SERVICE
for sound in SERVICE.terms["audio"](TermInput(Source(pathlib.Path({str(clip)!r})))):
    for category in SERVICE.categories:
        for feature in category.features:
            feature.describe(sound, "audio")
print(sorted({{"librosa", "numba"}} & set(sys.modules)))
"""
    mel_bank()
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_an_excerpt_does_not_ask_for_ffmpeg(tmp_path):
    script = """
import sys, pathlib
from suchlike.service import Source
from suchlike_audio.excerpt import excerpt
excerpt(Source(pathlib.Path(sys.argv[1])), 0, 1)
"""
    command = [sys.executable, "-c", script, write(tmp_path / "a.wav", noise(1))]
    done = subprocess.run(command, env=os.environ | {"PATH": str(tmp_path)}, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
