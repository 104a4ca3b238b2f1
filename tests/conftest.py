import os
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import Product

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI skips nothing: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _away_from_the_users_own_library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("user")
    (folder / "config.toml").touch()
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith("SUCHLIKE_") and name != "SUCHLIKE_MODELS":
                patch.delenv(name)
        patch.setenv("SUCHLIKE_CONFIG", str(folder / "config.toml"))
        patch.setenv("SUCHLIKE_LIBRARY", str(folder / "library"))
        yield


class Toys(Product):
    """A library of the toy service, and a folder of files for it."""

    def __init__(self, scratch, **settings):
        super().__init__(scratch / "library", **{"services": "toy", **settings})
        self.folder, self.log, self.go = scratch / "media", scratch / "extracted", scratch / "go"
        self.folder.mkdir(exist_ok=True)
        self.variables = {
            "PYTHONPATH": str(Path(__file__).with_name("toy")),
            "TOY_LOG": str(self.log),
            "TOY_GO": str(self.go),
        }
        self.environment |= self.variables

    def write(self, name, *words):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(" ".join(["TWIN" if name.endswith(".twin") else "TOY", *map(str, words)]))
        return path

    def extracted(self):
        """How often each feature has run since the last call."""
        self.log.touch()
        counts = Counter(self.log.read_text().split())
        self.log.unlink()
        return counts


@pytest.fixture(scope="session")
def make_toys():
    return Toys


@pytest.fixture
def toys(tmp_path):
    return Toys(tmp_path)
