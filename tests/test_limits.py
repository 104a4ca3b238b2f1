"""Files past each stated limit, under a cap on memory and time."""

import json
import subprocess
import sys
from pathlib import Path

REASONS = {
    "gigapixels.png": "over 1000 megapixels",
    "megapixels.png": "over 300 megapixels",
    "text.png": "too large",
    "frames.gif": "over 20,000 frames",
    "canvas.gif": "over 50 gigapixels",
    "hours.wav": "longer than 100 hours",
    "hours.mid": "longer than 5 hours",
    "hours.mkv": "longer than 100 hours",
    "pixels.mkv": "no picture that can be decoded",
    "count.stl": "damaged",
    "count.ply": "less than it announces",
    "count.off": "less than it announces",
    "count.gltf": "over 100 points for each byte",
    "doubling.gltf": "over 1,000,000 parts",
    "packed.3mf": "over 100 times its size",
    "doubling.3mf": "over 1,000,000 parts",
    "doubling.dae": "over 1,000,000 parts",
    "entities.dae": "damaged",
}


def test_each_is_refused_with_its_reason(tmp_path):
    command = [sys.executable, "-m", "tests.bombs", tmp_path]
    lines = subprocess.check_output(command, cwd=Path(__file__).parents[1]).splitlines()
    given = {name: reason for name, reason, _ in map(json.loads, lines)}
    assert given.keys() == REASONS.keys()
    assert {name: reason for name, reason in given.items() if REASONS[name] not in reason} == {}
