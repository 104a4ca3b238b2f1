"""Keeps a virtual environment, with this checkout installed, in `.venv`."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PROGRAMS = FOLDER / ("Scripts" if os.name == "nt" else "bin")
VERSION = (ROOT / ".python-version").read_text().strip()
"""The newest Python for which ONNX Runtime has a build."""


def prepare(extra: str = "") -> None:
    """Installs once, and again when the dependencies change."""
    wanted = (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT) + VERSION.encode()
    digest = hashlib.sha256(wanted).hexdigest()
    receipt = FOLDER / f"installed-{extra or 'plain'}"
    if receipt.exists() and receipt.read_text() == digest:
        return
    print(f"Installing Suchlike into {FOLDER}. This takes a few minutes, once.", file=sys.stderr)
    if not (PROGRAMS / f"python{VERSION}").exists():
        _create()
    # Debian's Python can make an environment, but cannot put pip into it.
    pip = [sys.executable, "-m", "pip", "--python", str(FOLDER), "install", "--quiet"]
    target = f"{ROOT}[{extra}]" if extra else str(ROOT)
    if subprocess.run([*pip, "--editable", target], stdout=sys.stderr).returncode:
        sys.exit("The installation failed.")
    receipt.write_text(digest)


def _create() -> None:
    is_running = sys.version.startswith(f"{VERSION}.")
    python = sys.executable if is_running else shutil.which(f"python{VERSION}")
    if not python:
        sys.exit(f"Suchlike needs Python {VERSION}: ONNX Runtime has no build for a newer one.")
    venv = [python, "-m", "venv", "--clear", "--without-pip", str(FOLDER)]
    subprocess.run(venv, cwd=ROOT, check=True)
