"""python -m tests.full_disk FOLDER ROUNDS

Fills a small disk of its own under a working library. `run` gives it a private mount namespace.
"""

import json
import subprocess
import sys
from pathlib import Path

from tests import faults
from tests.conftest import Toys


def run(folder, rounds):
    unshared = ["unshare", "--map-root-user", "--mount", sys.executable, "-m", "tests.full_disk"]
    root = Path(__file__).parents[1]
    return json.loads(subprocess.check_output([*unshared, folder, str(rounds)], cwd=root))


def main(folder, rounds):
    (disk := folder / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], check=True)
    victim, twin = Toys(disk, workers=1), Toys(folder, workers=1)
    del victim.environment["TOY_LOG"]
    mishaps = faults.FullDisks(victim, twin, twin.folder, faults.toy_file, 1, files_per_round=10)
    print(json.dumps(mishaps.run(rounds)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
