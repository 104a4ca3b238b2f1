"""Keeps a virtual environment, with this checkout installed, in `.venv`."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDER = ROOT / ".venv"
PROGRAMS = FOLDER / ("Scripts" if os.name == "nt" else "bin")


def prepare(extra: str = "") -> None:
    """Installs once, and again when the dependencies change."""
    if sys.version_info < (3, 11):  # noqa: UP036 (this script may be started by any Python)
        sys.exit("Suchlike needs Python 3.11 or newer.")
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    receipt = FOLDER / f"installed-{extra or 'plain'}"
    if receipt.exists() and receipt.read_text() == digest:
        return
    print(f"Installing Suchlike into {FOLDER}. This takes a few minutes, once.", file=sys.stderr)
    if not (FOLDER / "pyvenv.cfg").exists():
        venv.create(FOLDER, symlinks=os.name != "nt")
    # Debian's Python can make an environment, but cannot put pip into it.
    pip = [sys.executable, "-m", "pip", "--python", str(FOLDER), "install", "--quiet"]
    target = f"{ROOT}[{extra}]" if extra else str(ROOT)
    if subprocess.run([*pip, "--editable", target], stdout=sys.stderr).returncode:
        sys.exit("The installation failed.")
    receipt.write_text(digest)
