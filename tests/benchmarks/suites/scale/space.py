"""What the library takes on disk."""

from contextlib import closing

from safetensors.numpy import load_file

from suchlike.settings import Settings
from suchlike.store import open_store
from tests.benchmarks.suites.audio import megabytes
from tests.benchmarks.suites.scale.building import FULL, TENTH, THESIS, grown, real_sets

UNITS = {"image": "Photo", "audio": "Hour of audio", "video": "Hour of video", "model3d": "Model"}


def sizes(bench):
    """Size on disk

    With the standard features, in blocks on disk. Points and collections are those of the large
    library; feature files, previews and the cost of indexing, start-up included, are those of its
    real files. The real videos have a shot about every 4 seconds.
    """
    share, rows = TENTH if bench.quick else FULL, []
    with grown(bench, share) as library:
        for medium, size in THESIS.items():
            units = share * (size.hours or size.objects)
            with closing(open_store(Settings(library=library.state), medium)) as store:
                points = sum(map(store.count, store.collections()))
            stored = megabytes(library.state / "collections" / medium)
            rows.append(
                {"Each": UNITS[medium], "Points": round(points / units)}
                | {"Collections, KB": round(1000 * stored / units)}
                | _of_real_files(bench, medium)
            )
        catalogue = (library.state / "catalogue.sqlite").stat().st_size
    bench.table(rows)
    objects = share * sum(size.objects for size in THESIS.values())
    bench.note(f"The catalogue takes {catalogue / objects:.0f} bytes an object, segments included.")


def _of_real_files(bench, medium):
    with bench.indexed(real_sets(bench, medium)[0]) as real:
        files = list(real.state.glob("blobs/features/*/*"))
        hours = sum(float(load_file(path)["segments"][-1, 1]) for path in files) / 3600
        units = hours if THESIS[medium].hours else len(files)
        return {
            "Feature files, KB": round(1000 * megabytes(real.state / "blobs/features") / units),
            "Previews, KB": round(1000 * megabytes(real.state / "blobs/previews") / units),
            "CPU s to index": real.indexing.cpu / units,
        }
