"""The manual's examples, run as they are written, on a library of the demo's samples."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image, ImageDraw

from suchlike.settings import Settings
from suchlike_image.features.picture import Picture
from tests import demo
from tests.support import settled
from tests.web.collection import hummed, played, write_wav

ROOT = Path(__file__).parent.parent
PAGES = {path.stem: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
RUN_ELSEWHERE = ("deployment", "web", "benchmarks")
"""Their commands start servers, browsers and benchmarks, and have tests of their own."""
ADDRESS = "http://127.0.0.1:4567"
QUICKER = {"suchlike classes add": "--samples 3 --category hid"}


def blocks(language, *pages):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.S | re.M)
    return [block for page in pages or sorted(PAGES) for block in pattern.findall(PAGES[page])]


def commands(page):
    text = "".join(blocks("sh", page)).replace("python3 infra/run.py", "suchlike")
    lines = (re.sub(r"\s+#.*|\| jq.*", "", line) for line in text.splitlines())
    return [line for line in lines if re.match("curl |suchlike (?!serve|demo)", line)]


def write_examples(folder, samples):
    """The files that the examples name. Returns those that belong in the library."""
    photos, kept = sorted(samples.glob("image/*")), []
    truth, *_ = blocks("csv", "evaluation")
    names = ["a.jpg", "b.jpg", "c.jpg", *dict.fromkeys(re.findall(r"archive/[\w.-]+", truth))]
    for name in ("archive", "scans/amphorae", "amphorae"):
        (folder / name).mkdir(parents=True)
    for name, photo in zip(names, photos, strict=False):
        Image.open(photo).reduce(2).save(path := folder / name)
        kept.append(path)
    for name in ("still.jpg", "photo.jpg", "holiday.jpg", "scans/poster.jpg"):
        shutil.copy(photos[3], folder / name)
    for name in ("drawing.png", "doodle.png"):
        sketch = Image.new("RGB", (200, 200), "white")
        ImageDraw.Draw(sketch).polygon([(30, 170), (100, 30), (170, 170)], outline="black", width=3)
        sketch.save(folder / name)
    for name in ("clip.wav", "bark.wav"):
        write_wav(folder / name, played("Night train")[:80_000])
    for name in ("memo.wav", "memo.m4a"):
        write_wav(folder / name, hummed("Night train"))
    for name in ("bracket.stl", "gear.obj"):
        trimesh.load_mesh(samples / "model3d/gear.stl").export(folder / name)
    for place in ("scans/amphorae", "amphorae"):
        for name in ("vase.ply", "wine-glass.ply"):
            shutil.copy(samples / "model3d" / name, folder / place)
    texts = {
        "truth.csv": truth + "".join(f"{name},{name},,\n" for name in names[:3]),  # For --tune.
        "catalogue.csv": blocks("csv", "searching")[0],
        "query.json": blocks("json", "searching")[0],
        "goblet.py": blocks("python", "classes")[0],
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    return kept


@pytest.fixture(scope="module")
def user(tmp_path_factory):
    """Runs a program in a folder of example files, while a server has the library."""
    folder, product = tmp_path_factory.mktemp("examples"), demo.indexed(tmp_path_factory)
    kept = write_examples(folder, demo.samples(tmp_path_factory))
    with product.serving(*kept) as client:
        settled(client)
        path = f"{Path(sys.executable).parent}:{product.environment['PATH']}"
        variables = product.environment | {"SUCHLIKE_URL": client.url, "PATH": path}

        def run(program, text):
            command = [program, "-c", text.replace(ADDRESS, client.url)]
            done = subprocess.run(
                command, cwd=folder, env=variables, capture_output=True, text=True
            )
            assert done.returncode == 0, text + done.stdout + done.stderr

        run.client = client
        yield run


@pytest.mark.parametrize(
    "page", [p for p in sorted(PAGES) if p not in RUN_ELSEWHERE and commands(p)]
)
def test_commands_succeed(user, page):
    for command in commands(page):
        quicker = [options for start, options in QUICKER.items() if command.startswith(start)]
        user("bash", " ".join([command.replace("curl", "curl --fail-with-body"), *quicker]))
    settled(user.client)


def test_scripts_run(user):
    scripts = [text for text in blocks("python", "api", "classes") if "Client" in text]
    assert scripts
    for script in scripts:
        user(sys.executable, script)


def test_queries_find_something(user):
    queries = [json.loads(text) for text in blocks("json") if text.startswith('{"components"')]
    assert queries
    for query in queries:
        assert user.client.search(query).results


def test_settings_load(tmp_path, monkeypatch):
    monkeypatch.setenv("SUCHLIKE_CONFIG", str(tmp_path / "config.toml"))
    for text in blocks("toml", "settings", "evaluation"):
        (tmp_path / "config.toml").write_text(text)
        assert Settings.load().weights


def test_a_feature_is_one_file_and_one_line():
    from suchlike.feature import Category

    module, line = blocks("python", "extending")
    exec(module, names := {"Category": Category})
    (feature,) = eval(line, names).features
    vectors = feature.extract(Picture(np.zeros((8, 8, 3), np.uint8)))
    assert feature.space.conform(vectors.values)[0].tolist() == [1] + [0] * 15


def test_links_lead_somewhere():
    def anchors(text):
        headings = re.findall(r"^#+ (.*)", text, re.M)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    for page, text in PAGES.items():
        folder = ROOT if page == "README" else ROOT / "docs"
        for target, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", text):
            path = folder / (target or f"{page}.md")
            assert path.exists(), (page, target)
            assert not anchor or anchor in anchors(path.read_text()), (page, target, anchor)
