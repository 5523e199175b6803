"""The command line, called in the test's own process, for tests that start no binding."""

import gc
from pathlib import Path

from ort_parity.cli.main import main
from support import Result


def call_main(capsys, *arguments):
    """Runs a command in the working folder, and puts back the collector's settings, which it changes."""
    threshold = gc.get_threshold()
    try:
        status = main([str(argument) for argument in arguments])
    finally:
        gc.set_threshold(*threshold)
        gc.unfreeze()
    printed = capsys.readouterr()
    return Result(status, printed.out, printed.err, Path("parity-run").absolute())
