"""Runs the programs with these numbers, one after another."""

import contextlib
import runpy
import sys

for number in sys.argv[1:]:
    print(f"=== {number}", flush=True)
    # The program has printed its error.
    with contextlib.suppress(Exception):
        runpy.run_path(f"../python/p{number}.py", run_name="__main__")
