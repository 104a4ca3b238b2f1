"""Runs the linters and the tests. Arguments go to pytest, and then only it runs."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from environment import PROGRAMS, ROOT, prepare

LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports"], ["mypy"])


def fetch_nats_server() -> None:
    """Unpacks Debian's package into the environment, which needs no root and starts no daemon."""
    places = os.pathsep.join([os.environ["PATH"], str(PROGRAMS), "/usr/sbin"])
    if shutil.which("nats-server", path=places) or not shutil.which("apt-get"):
        return
    with tempfile.TemporaryDirectory() as folder:
        download = "apt-get download nats-server"
        script = f"({download} || (apt-get update && {download})) && dpkg -x *.deb ."
        subprocess.run(script, shell=True, cwd=folder, capture_output=True)
        for program in Path(folder).glob("usr/*bin/nats-server"):
            shutil.copy(program, PROGRAMS)


def main() -> None:
    prepare("test")
    fetch_nats_server()
    # Each test starts processes, which would otherwise compile our source every time.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    pytest = ["pytest", "-q", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
    failed = [
        program
        for program, *arguments in [*(() if sys.argv[1:] else LINTERS), pytest + sys.argv[1:]]
        if subprocess.run([PROGRAMS / program, *arguments], cwd=ROOT).returncode
    ]
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


main()
