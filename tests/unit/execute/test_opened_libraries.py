"""A library is digested only after it was loaded, so a change in between must count too."""

import pytest

from ort_parity.core.values.digests import digest_of_file
from ort_parity.execute.opened_libraries import digests_of_opened


@pytest.mark.parametrize(("check_began", "is_trusted"), [(1, True), (-1, False)], ids=["before", "during"])
def test_a_library_that_was_written_during_its_check_is_not_trusted(tmp_path, check_began, is_trusted):
    library = tmp_path / "libopened.so"
    library.touch()
    digests = digests_of_opened([library], loaded_after_ns=library.stat().st_ctime_ns + check_began)
    assert (digests[str(library)] == digest_of_file(library)) == is_trusted
