"""Video

The real footage is nine clips, 6.5 minutes in all: television news, a trailer, two animations and
camera footage. Times and shots come from the public API.
"""

from tests.benchmarks.suites.video.boundaries import boundaries, splices
from tests.benchmarks.suites.video.costs import indexing, memory, speed
from tests.benchmarks.suites.video.moments import clips, sketches, stills
from tests.benchmarks.suites.video.paths import motion

PARTS = [boundaries, splices, speed, stills, clips, sketches, motion, indexing, memory]
