from functools import partial

import pytest
from hypothesis import Phase, settings

from support import run_cli

# Its suites are for test_stored_formats.py, and not for our own plugin to collect.
collect_ignore = ["data"]
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
# A mutant is dead at its first failure, so there is no call to shrink that.
settings.register_profile("mutation", settings.get_profile("seeded"), max_examples=10, phases=[Phase.generate])
settings.load_profile("seeded")


@pytest.fixture
def cli(tmp_path):
    return partial(run_cli, tmp_path)
