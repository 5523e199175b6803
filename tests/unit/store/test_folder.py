"""Replacing a run deletes all that it wrote, and nothing else."""

import json
import os
import shutil
from pathlib import Path

import pytest

from ort_parity.core.manifest import new_scratch_folder
from ort_parity.core.values.arrays import from_numpy
from ort_parity.errors import InputError
from ort_parity.host.files import partial_path
from ort_parity.store.folder import claimed, is_run_folder
from ort_parity.store.merged import copy_runs
from ort_parity.store.reader import open_runs
from ort_parity.store.records import MergeHeader
from ort_parity.store.writer import write_header
from support import ROOT
from support.run_folders import X, adding_check, forge, tree, write_run

USERS_FILES = [
    "notes.txt",
    "run.json.part",
    "logs/train-20270102.log",
    f"tensors/{'a' * 32}.part",
    f"files/{'b' * 32}.onnx",
    f"files/{'c' * 32}/weights.bin",
    "merged/9/notes.txt",
]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def empty(folder):
    with claimed(folder):
        return [name for name in tree(folder) if not (folder / name).is_dir()]


def add(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


def merge(folder, *runs):
    opened = [run for path in runs for run in open_runs(path)]
    with claimed(folder):
        copy_runs(opened, folder)


@pytest.fixture(params=["finished", "killed", "no manifest", "format 1", "merged", "format 1 merged again"])
def earlier(request, out, tmp_path):
    """A folder of each kind, as its run or merge left it."""
    old = ROOT / "tests/data/format-1/run"
    match request.param:
        case "finished":
            write_run(out)
        case "killed":
            writer = write_run(out, sealed=False)
            # A worker stored one output, was writing another, and had a profile open.
            writer.run.tensors.put(from_numpy(X + 7))
            half_written = out / "tensors" / writer.run.tensors.put(from_numpy(X + 8)).digest
            half_written.rename(partial_path(str(half_written)))
            add(new_scratch_folder(out), ["engines/profile.json"])
            Path(partial_path(str(out / "run.json"))).write_text("{")
        case "no manifest":
            write_run(out)
            (out / "written.jsonl").unlink()
        case "format 1":
            shutil.copytree(old, out)
        case "merged":
            write_run(tmp_path / "a")
            merge(out, tmp_path / "a", tmp_path / "a")
        case "format 1 merged again":
            merge(out, shutil.copytree(old, tmp_path / "old"))
    return out


def test_a_run_is_deleted_whole(earlier):
    empty(earlier)
    assert tree(earlier) == []


def test_what_the_user_added_stays(earlier):
    inside_parts = [f"merged/1/{name}" for name in USERS_FILES] if (earlier / "merged").exists() else []
    add(earlier, USERS_FILES + inside_parts)
    assert empty(earlier) == sorted(USERS_FILES + inside_parts)


@pytest.mark.parametrize("format", [1, 2])
def test_a_file_added_beside_a_staged_model_stays(out, format):
    write_run(out, format=format)
    if format == 1:
        (out / "written.jsonl").unlink()
    (subfolder,) = (out / "files").iterdir()
    add(subfolder, ["mine.bin"])
    assert empty(out) == [f"files/{subfolder.name}/mine.bin"]


def test_a_users_file_with_the_name_that_a_run_wants_is_not_overwritten(out):
    write_run(out)
    wanted = [name for name in tree(out) if name.endswith((".log", ".onnx"))]
    write_run(out, adding_check(bias=2, id="other"))
    add(out, wanted)
    for _ in range(2):
        write_run(out)
    assert {(out / name).read_text() for name in wanted} == {"mine"}
    assert empty(out) == wanted


def test_a_users_own_run_in_merged_is_neither_deleted_nor_overwritten(out, tmp_path):
    write_run(tmp_path / "a")
    write_run(out)
    write_run(out / "merged/1", id="mine")
    for _ in range(2):
        merge(out, tmp_path / "a")
    assert [run.header.id for run in open_runs(out)] == ["made-up"]
    with claimed(out), pytest.raises(InputError, match="in the way"):
        write_header(out, MergeHeader(parts=["1"]))
    assert [run.header.id for run in open_runs(out / "merged/1")] == ["mine"]


@pytest.mark.parametrize("has_manifest", [True, False])
def test_a_forged_record_deletes_nothing_outside_the_data_folders(out, tmp_path, has_manifest):
    write_run(out)
    add(tmp_path, ["private/key", "out/notes.txt", "out/logs/mine/key"])
    scratch = f"files/{'d' * 32}"
    (out / "logs/link").symlink_to(tmp_path / "private")
    (out / scratch).symlink_to(tmp_path / "private")
    names = [f"{tmp_path}/private/key", "../private/key", "logs/../../private/key", "logs/link/key", "notes.txt"]
    names += [f"{scratch}/", f"{scratch}/key", "logs/mine/", "logs/mine", "logs/\0", "logs/" + "a/" * 1100 + "a"]
    if has_manifest:
        (out / "written.jsonl").write_text("\n".join(map(json.dumps, [*names, 5])) + '\n"logs/cut')
    else:
        (out / "written.jsonl").unlink()
        faults = [{"binding": "java", "observation": {"outcome": "crash"}, "log": name} for name in names]
        forge(out, "header.exit_faults", faults)
        forge(out, "checks.0.files", dict(enumerate(names)))
    empty(out)
    assert all((tmp_path / name).exists() for name in ["private/key", "out/notes.txt", "out/logs/mine/key"])


@pytest.mark.parametrize("parts", [["../../private"], ["{private}"], ["link"], [".", "", 5], "1"])
def test_a_forged_part_deletes_no_other_run(out, tmp_path, parts):
    private = tmp_path / "private"
    write_run(private)
    before = tree(private)
    (out / "merged").mkdir(parents=True)
    (out / "merged/link").symlink_to(private)
    header = json.dumps({"kind": "merge", "format": 2, "parts": parts})
    (out / "run.json").write_text(header.replace("{private}", str(private)))
    empty(out)
    assert tree(private) == before


@pytest.mark.parametrize("name", ["tensors", "files", "logs", "merged", "run.json", f"tensors/{'e' * 32}"])
def test_a_link_in_the_way_is_refused_with_nothing_deleted(out, tmp_path, name):
    write_run(out)
    (tmp_path / "elsewhere").mkdir()
    if (out / name).exists():
        (out / name).rename(tmp_path / "elsewhere/moved")
    (out / name).symlink_to(tmp_path / "elsewhere/moved")
    before = tree(tmp_path)
    with pytest.raises(InputError, match="in the way"):
        empty(out)
    assert tree(tmp_path) == before


@pytest.mark.parametrize("name", ["report.html", "observations.jsonl", "written.jsonl", "run.json.part"])
@pytest.mark.parametrize("kind", ["link", "fifo"])
def test_a_new_run_writes_through_no_link_and_waits_on_no_fifo(out, tmp_path, name, kind):
    write_run(out)
    add(tmp_path, ["private"])
    (out / name).unlink(missing_ok=True)
    if kind == "link":
        (out / name).symlink_to(tmp_path / "private")
    else:
        os.mkfifo(out / name)
    if name == "written.jsonl":
        with pytest.raises(InputError, match="in the way"):
            write_run(out)
    else:
        write_run(out)
    assert (tmp_path / "private").read_text() == "mine"


def test_a_planted_tensor_is_never_taken_for_an_output(out):
    digest = write_run(out).run.checks["ops/add"].expect.values["y"].digest
    write_run(out, adding_check(bias=2))
    add(out, [f"tensors/{digest}"])
    with pytest.raises(InputError, match="in the way"):
        write_run(out)


def test_a_file_that_the_run_needs_is_refused(out):
    write_run(out)
    (model,) = out.glob("files/*/model.onnx")
    with pytest.raises(InputError, match="would replace"), claimed(out, spare=[model]):
        pass


@pytest.mark.parametrize("header", ['{"kind":"run","format":2,"a":' + "[" * 100_000, "[]", "{}", "\xff"], ids=len)
def test_what_is_no_header_marks_no_run_folder(tmp_path, header):
    (tmp_path / "run.json").write_text(header, "latin-1")
    assert not is_run_folder(tmp_path)
