"""Runs the linters and the tests. Arguments go to pytest, and then only it runs."""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from environment import FOLDER, PROGRAMS, ROOT, prepare

LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["lint-imports"], ["mypy"])
PAGE_CHECKS = ["npm", "run", "--silent", "check"]
CONDA_PACKAGES = {"weed": "seaweedfs", "docker-compose": "docker-compose"}
"""By the program that the deployment tests need."""
LONGEST_FIRST = (
    "tests/web/test_page.py",
    "tests/classes/test_product.py",
    "tests/test_end_to_end.py",
    "tests/gateway/test_ingest.py",
    "tests/deploy",
    "tests/model3d",
    "tests/video",
    "tests/gateway",
    "tests/image",
)
"""A worker takes a whole file, so a long one that started late would leave the others idle."""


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


def fetch_conda_programs() -> None:
    folder = FOLDER / "conda"
    places = os.pathsep.join([os.environ["PATH"], str(folder / "bin")])
    has_all = all(shutil.which(program, path=places) for program in CONDA_PACKAGES)
    if not has_all and shutil.which("micromamba"):
        create = ["micromamba", "create", "-qy", "-p", str(folder), "-c", "conda-forge"]
        subprocess.run([*create, *CONDA_PACKAGES.values()], check=True)


def fetch_page_tools() -> None:
    """The web page's linter, type checker and accessibility audit."""
    installed, wanted = ROOT / "node_modules/.package-lock.json", ROOT / "package-lock.json"
    is_current = installed.exists() and installed.stat().st_mtime >= wanted.stat().st_mtime
    if not is_current and shutil.which("npm"):
        install = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(install, cwd=ROOT, check=True)


def linters() -> list[list[str]]:
    commands = [[str(PROGRAMS / program), *arguments] for program, *arguments in LINTERS]
    if shutil.which("npm") or os.environ.get("CI"):
        return [*commands, PAGE_CHECKS]
    print("The web page is not linted, since npm is not installed.", file=sys.stderr)
    return commands


def lint() -> list[str]:
    """The names of the linters that fail."""
    failed = []
    for command in linters():
        done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        if done.returncode:
            print(done.stdout.decode(errors="replace"), flush=True)
            failed.append(Path(command[0]).name)
    return failed


def test(*arguments: str) -> list[str]:
    spread = ["-n", "auto", "--maxprocesses", "4", "--dist", "loadfile", "--no-loadscope-reorder"]
    done = subprocess.run([str(PROGRAMS / "pytest"), "-q", *spread, *arguments], cwd=ROOT)
    return ["pytest"] if done.returncode else []


def test_files() -> list[str]:
    files = sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("tests/**/test_*.py"))
    return sorted(files, key=lambda file: [not file.startswith(one) for one in LONGEST_FIRST])


def main() -> None:
    prepare("test")
    # Each test starts processes, which would otherwise compile our source every time.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with ThreadPoolExecutor() as pool:
        fetchers = fetch_nats_server, fetch_conda_programs, fetch_page_tools
        for fetching in [pool.submit(fetch) for fetch in fetchers]:
            fetching.result()
        if sys.argv[1:]:
            failed = test(*sys.argv[1:])
        else:
            # The linters use the time in which tests wait for downloads and servers.
            linting = pool.submit(lint)
            failed = test("--durations=10", *test_files()) + linting.result()
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


main()
