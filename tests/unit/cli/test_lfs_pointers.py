"""A checkout without Git LFS leaves pointers, and each is named as one."""

import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

from ort_parity.commands.packages import wanted_packages
from ort_parity.errors import InputError
from ort_parity.store.reader import open_runs
from ort_parity.suites.model_file import read_model
from ort_parity.suites.tensor_files.dumps import read_dumps
from ort_parity.suites.tensor_files.loading import load
from ort_parity.suites.tensor_files.sources import Source, parse_source
from support import ROOT, save, unary_case

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"


def named_as_pointer(name):
    return pytest.raises(InputError, match=f"{name} is a Git LFS pointer.*git lfs pull")


@pytest.mark.parametrize("name", ["x.npy", "x.npz", "x.pb", "x.json", "x.csv", "x.bin", "x.pkl", "x"])
def test_a_tensor_file_alone_in_a_folder_or_in_a_diff(tmp_path, name):
    (tmp_path / name).write_text(POINTER)
    np.save(tmp_path / "y.npy", np.ones(2))
    fitting_layout = parse_source(f"{name}:uint8[{len(POINTER)}]", tmp_path)
    for source in (Source(tmp_path / name), fitting_layout, Source(tmp_path)):
        with named_as_pointer(name):
            load([source], {"x": None, "y": None}, ["x", "y"], "input")
        with named_as_pointer(name):
            read_dumps(source, source)


def test_weights_that_are_smaller_than_their_pointer(tmp_path):
    model = onnx.load(save(unary_case(), tmp_path / "model.onnx"))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(2, np.float32), "weights"))
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0)
    (tmp_path / "weights.bin").write_text(POINTER)
    with named_as_pointer("weights.bin"):
        read_model(tmp_path / "model.onnx")


@pytest.mark.parametrize(
    "words", ["doctor --library ops.so", "doctor --library ops.whl", "run suite.toml", "run --known known.toml"]
)
def test_a_file_on_the_command_line(cli, tmp_path, words):
    name = words.split()[-1]
    (tmp_path / name).write_text(POINTER)
    result = cli(*words.split())
    assert result.status == 2
    assert f"{name} is a Git LFS pointer" in " ".join((result.stdout + result.stderr).split())


def test_a_users_own_build(tmp_path):
    for name in ("own.jar", "libonnxruntime.so"):
        (tmp_path / name).write_text(POINTER)
    with named_as_pointer("own.jar"):
        wanted_packages({}, {"java": [tmp_path / "own.jar"]})
    with named_as_pointer("libonnxruntime.so"):
        wanted_packages({}, {}, tmp_path)


@pytest.mark.parametrize("pattern", ["run.json", "checks*", "observations*", "tensors/*"])
def test_a_file_of_a_committed_run(tmp_path, pattern):
    run = shutil.copytree(ROOT / "tests/data/format-2/run", tmp_path / "run")
    file = min(run.rglob(pattern))
    file.write_text(POINTER)
    with named_as_pointer(file.name):
        open_runs(run)


def test_a_suite_does_not_vanish_from_pytest(tmp_path):
    (tmp_path / "suite.toml").write_text(POINTER)
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, "Git LFS pointer" in done.stdout) == (2, True)
