"""Runs a `suchlike` command from this checkout: `python3 infra/run.py serve ~/Pictures`."""

import os
import sys

from environment import PROGRAMS, prepare

prepare()
os.execv(PROGRAMS / "suchlike", ["suchlike", *sys.argv[1:]])
