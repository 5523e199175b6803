"""A library is stamped only after it was loaded, so a change in between must count too."""

import pytest

from ort_parity.execute.opened_libraries import OpenedLibraries


@pytest.mark.parametrize(("check_began", "is_current"), [(1, True), (-1, False)], ids=["before", "during"])
def test_a_library_that_was_written_during_its_check_is_not_trusted(tmp_path, check_began, is_current):
    library = tmp_path / "libopened.so"
    library.touch()
    opened = OpenedLibraries()
    opened.add([library], loaded_after_ns=library.stat().st_ctime_ns + check_began)
    assert opened.are_current() == is_current
