"""A package's identity, by which runs are merged and gathered."""

import pytest

from ort_parity.provision.packages import PackageRequest

LIBRARIES = ["libonnxruntime.so", "libonnxruntime_providers_cuda.so"]


@pytest.mark.parametrize("rebuilt", LIBRARIES)
def test_rebuilding_any_library_of_a_native_build_changes_it(tmp_path, rebuilt):
    for name in LIBRARIES:
        (tmp_path / name).write_text(name)
    request = PackageRequest("1.29.0", native=tmp_path)
    before = request.identity()
    (tmp_path / rebuilt).write_text("rebuilt")
    assert request.identity() != before
