"""Which of PYTHONPATH's entries come first in a worker."""

from ort_parity.execute.python_path import installed_entries


def test_only_a_folder_that_was_installed_into_is_kept(tmp_path):
    (tmp_path / "site/numpy-2.0.dist-info").mkdir(parents=True)
    (tmp_path / "numpy.py").touch()
    assert installed_entries(f"{tmp_path}::{tmp_path}/absent:{tmp_path}/site") == f"{tmp_path}/site"
