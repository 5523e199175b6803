"""A file that changes between being read and the end of the run."""

import os
import time

import pytest

from ort_parity.commands.run.users_files import UsersFiles
from ort_parity.core.check import Check
from ort_parity.core.files import UserFile
from ort_parity.core.steps import OpenSession, RegisterLibrary
from ort_parity.errors import InputError
from ort_parity.host.stamps import stamp_of
from ort_parity.provision.packages import PackageRequest

NAMES = ["model.onnx", "weights.bin", "libop.so", "libdependency.so", "package.jar", "libonnxruntime.so"]


@pytest.fixture
def files(tmp_path):
    for name in NAMES:
        (tmp_path / "real" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "real" / name).write_text("first")
    folder = tmp_path / "link"
    folder.symlink_to("real")
    model, weights, library, dependency, package, _ = (folder / name for name in NAMES)
    steps = [
        RegisterLibrary(UserFile(library, "library", stamps=(stamp_of(library), stamp_of(dependency)))),
        OpenSession(UserFile(model, "model", (weights.name,), (stamp_of(model), stamp_of(weights)))),
    ]
    files = UsersFiles([Check("model/m/cpu", steps)], [PackageRequest("1.29.0", (package,), folder)])
    # File times move on only with the kernel's tick.
    time.sleep(0.011)
    return files


def overwrite_keeping_size_and_time(path):
    before = path.stat()
    path.write_text("other")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def replace_and_put_back(path):
    path.rename(path.with_name("aside")).rename(path)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("change", [overwrite_keeping_size_and_time, replace_and_put_back, os.unlink])
def test_any_change_to_any_file_ends_the_run(files, tmp_path, name, change):
    change(tmp_path / "real" / name)
    with pytest.raises(InputError, match=f"{name} changed during the run"):
        files.require_unchanged()


def test_so_does_a_link_on_the_way_that_is_moved_and_put_back(files, tmp_path):
    replace_and_put_back(tmp_path / "link")
    with pytest.raises(InputError):
        files.require_unchanged()


def test_reading_a_file_writing_beside_it_and_linking_to_external_data_are_no_change(files, tmp_path):
    (tmp_path / "real/model.onnx").read_text()
    (tmp_path / "real/parity-run").mkdir()
    (tmp_path / "staged").hardlink_to(tmp_path / "real/weights.bin")
    files.require_unchanged()
