"""Real shortages, inside the test's own process."""

import os
import resource
from contextlib import contextmanager


@contextmanager
def no_more_open_files():
    """Every attempt to open a file or a pipe fails with EMFILE."""
    lowest_free = os.open(os.devnull, os.O_RDONLY)
    os.close(lowest_free)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (lowest_free, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
