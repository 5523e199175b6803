"""`diff` is given every value of both sides, each under a name of its own."""

import json

import numpy as np
import pytest
from onnx import numpy_helper

from ort_parity.core import labels
from ort_parity.core.values.arrays import as_plain
from ort_parity.errors import InputError
from ort_parity.suites.tensor_files.dumps import read_dumps
from ort_parity.suites.tensor_files.sources import Source


def write(path, number, name="x"):
    """Writes a tensor of one number, in the format that the path's suffix names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    array = np.array([number], np.float32)
    if path.suffix == ".pb":
        path.write_bytes(numpy_helper.from_array(array, name).SerializeToString())
    elif path.suffix == ".npz":
        np.savez(path, **{name: array})
    elif path.suffix == ".json":
        path.write_text(json.dumps({name: array.tolist()}))
    else:
        with path.open("wb") as file:
            np.save(file, array)


def dumps_of(folder, old="old", new="new"):
    return read_dumps(Source(folder / old), Source(folder / new))


def numbers(values):
    return {name: as_plain(value).item() for name, value in values.items()}


def test_every_file_is_read_and_paired_though_all_have_one_name(tmp_path):
    files = ["x.npy", "a.npz", "b.npz", "a.json", "b.json", "x", ".hidden/x.npy", "one/x.npy", "one/two/x.npz"]
    files += [f"test_data_set_{number}/{side}_0.pb" for number in (0, 1) for side in ("input", "output")]
    for number, file in enumerate(files):
        write(tmp_path / "old" / file, number)
        write(tmp_path / "new" / file, number + 100)
    (tmp_path / "new/notes.txt").write_text("mine")
    (tmp_path / "new/one/loop").symlink_to("..")
    old, new, skipped = dumps_of(tmp_path)
    assert sorted(numbers(old).values()) == list(range(len(files)))
    assert numbers(new) == {name: number + 100 for name, number in numbers(old).items()}
    assert skipped == [str(tmp_path / "new/notes.txt")]


def test_test_data_keeps_the_names_that_a_tolerance_goes_by(tmp_path):
    for number in (2, 10):
        for side, output_name in (("old", "y"), ("new", "")):
            write(tmp_path / side / f"test_data_set_{number}/input_0.pb", number)
            write(tmp_path / side / f"test_data_set_{number}/output_0.pb", -number, output_name)
    old, new, _ = dumps_of(tmp_path)
    assert numbers(old) == numbers(new)
    assert {labels.parse(name)[1:]: number for name, number in numbers(old).items()} == {
        (0, "x"): 2,
        (0, "y"): -2,
        (1, "x"): 10,
        (1, "y"): -10,
    }


def test_a_folder_pairs_with_an_archive(tmp_path):
    write(tmp_path / "old/a.npy", 1)
    write(tmp_path / "old/b.npy", 2)
    np.savez(tmp_path / "new.npz", a=np.float32([1]), b=np.float32([3]))
    old, new, _ = dumps_of(tmp_path, new="new.npz")
    assert (numbers(old), numbers(new)) == ({"a": 1, "b": 2}, {"a": 1, "b": 3})


@pytest.mark.parametrize("name", ["y.npy", "y.npz", "output_0.pb", "y.json", "y.pt"])
def test_a_tensor_file_that_cannot_be_read_is_an_error(tmp_path, name):
    for side in ("old", "new"):
        write(tmp_path / side / "x.npy", 1)
        (tmp_path / side / name).write_text("damaged")
    with pytest.raises(InputError, match=name):
        dumps_of(tmp_path)


@pytest.mark.parametrize(
    ("text", "other", "is_same"),
    [
        ("[0.1]", np.float32([0.1]), True),
        ('["NaN", 1]', np.float32([np.nan, 1]), True),
        ("[1, 2]", "[1.0, 2.0]", True),
        ("[18446744073709551615]", np.uint64([2**64 - 1]), True),
        ("0", np.float32(0), True),
        ("[1e300]", np.float32([np.inf]), False),
        ("[1e-300, 1]", np.float32([0, 1]), False),
        ("[1.5]", np.int64([1]), False),
        ("[256]", np.uint8([0]), False),
        ("[2]", np.array([True]), False),
        ("[9007199254740993]", "[9007199254740992.0]", False),
    ],
)
def test_plain_json_takes_the_other_type_only_where_it_fits(tmp_path, text, other, is_same):
    (tmp_path / "old.json").write_text(text)
    if isinstance(other, str):
        (tmp_path / "new").write_text(other)
    else:
        with (tmp_path / "new").open("wb") as file:
            np.save(file, other)
    for old, new, _ in (dumps_of(tmp_path, "old.json"), dumps_of(tmp_path, "new", "old.json")):
        assert (old == new) == is_same


@pytest.mark.parametrize("text", ["[]", "[[]]", "{}", '{"x": []}'])
def test_files_that_hold_nothing_are_not_the_same(tmp_path, text):
    for side in ("old", "new"):
        (tmp_path / side).write_text(text)
    with pytest.raises(InputError, match=r"no element|no tensor"):
        dumps_of(tmp_path)
