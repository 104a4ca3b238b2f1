"""At the thesis's scale

A library of 164,512 images, 4,397 audio files (300 hours), 200 videos (taken as 20 hours) and
12,969 models, and one a tenth of that, on the embedded stores. Each holds 900 real photos, 40
tracks, 48 tunes, 9 videos and 907 models of the other suites. **All the rest is synthetic**:
feature files with no media behind them. Their vectors are blends of four real ones, with the same
spread; their keypoints are altered ones from many photos; their fingerprints are of real music
played backwards in other keys. A real collection has more near-duplicates, which take time to
verify, and while it grows a few more shards: here each collection has one. Queries are real
files, sent through HTTP with default settings.
"""

from tests.benchmarks.suites.scale.finding import accuracy, lookup
from tests.benchmarks.suites.scale.space import sizes
from tests.benchmarks.suites.scale.timing import busy, latency, load

PARTS = [latency, busy, load, lookup, accuracy, sizes]
