"""Background work."""

import threading

import pytest

from ort_parity.execute.threads import in_background, side_by_side


def test_a_failure_is_raised_while_another_job_still_runs():
    release = threading.Event()
    with pytest.raises(ZeroDivisionError):
        side_by_side([release.wait, lambda: 1 / 0])
    release.set()


def test_python_does_not_wait_for_background_work_as_it_exits():
    assert in_background(lambda: threading.current_thread().daemon).result()
