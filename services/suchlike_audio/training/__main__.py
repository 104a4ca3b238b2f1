"""`python -m suchlike_audio.training`, which takes about 10 CPU-minutes.

It needs PyTorch, and Debian's `fluidsynth` and `fluid-soundfont-gm`.
"""

from numpy.random import default_rng

from suchlike_audio.training import salience, shingles

salience.train(default_rng(1), salience.examples(default_rng(0)))
shingles.train(default_rng(2))
