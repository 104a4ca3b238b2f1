"""Getting the benchmark data ready, in a cache that several runs may share."""

import csv
import hashlib
import os
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

from filelock import FileLock

MUSIC = {
    "wesnoth-1.16-music": "games/wesnoth/1.16/data/core/music",
    "nexuiz-music": "games/nexuiz/data",
    "singularity-music": "games/singularity/music",
    "drascula-music": "scummvm/drascula/audio",
}
SHORTEST_TRACK_SECONDS = 30


def digest(*things):
    return hashlib.sha256(repr(things).encode()).hexdigest()[:10]


def made_once(folder, make):
    """The folder, which `make(folder)` fills unless an earlier run finished doing so."""
    done = folder.with_name(f"{folder.name}.done")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f"{folder.name}.lock")):
        if not (done.exists() and folder.exists()):
            done.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            done.touch()
    return folder


def link(source, target):
    """A hard link, or a copy across drives. A symbolic link would give the original's name away."""
    try:
        os.link(source.resolve(), target)
    except OSError:
        shutil.copyfile(source, target)


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def unpack(sources, folder):
    for path in sorted(sources.rglob("*.tar*")):
        with tarfile.open(path) as archive:
            archive.extractall(folder, filter="data")


def gather_music(debs, folder):
    """One subfolder per package, with its tracks of 30 s or more."""
    import av

    for package, place in MUSIC.items():
        (folder / package).mkdir()
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            if not debs:
                subprocess.run(["apt-get", "download", package], cwd=scratch, check=True)
            (deb,) = (debs or Path(scratch)).glob(f"{package}_*.deb")
            subprocess.run(["dpkg", "-x", deb, scratch], check=True)
            music = Path(scratch, "usr/share", place)
            for path in music.glob("*.pk3"):
                with zipfile.ZipFile(path) as archive:
                    archive.extractall(music)
            for track in sorted(music.rglob("*.ogg")):
                with av.open(track) as container:
                    seconds = container.duration / av.time_base
                if seconds >= SHORTEST_TRACK_SECONDS:
                    link(track, folder / package / track.name)


def halve_music(music, folder):
    """Every second track of each package."""
    for package in MUSIC:
        (folder / package).mkdir()
        for track in sorted((music / package).iterdir())[::2]:
            link(track, folder / package / track.name)
