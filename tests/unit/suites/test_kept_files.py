import io
import zipfile

import pytest

from ort_parity.commands.agreed_outputs import labelled
from ort_parity.core.values.arrays import as_data, strings
from ort_parity.core.values.data import NOTHING, Array, map_of, sequence_of, sparse_of
from ort_parity.errors import InputError
from ort_parity.suites.tensor_files.dumps import read_dumps
from ort_parity.suites.tensor_files.kept_files import KeptValues, read_kept, write_kept
from ort_parity.suites.tensor_files.loading import load
from ort_parity.suites.tensor_files.sources import Source
from support import ROOT

# These are also what the frozen sample holds.
VALUES = {
    "text": as_data(strings("a\0", b"\xff", "")),
    "packed": Array("int4", (3,), memoryview(b"\x21\x03")),
    "signalling NaN": Array("bfloat16", (), memoryview(b"\x81\x7f")),
    "empty": Array("float32", (0, 2), memoryview(b"")),
    "none": NOTHING,
    "no items": sequence_of([]),
    "maps": sequence_of([map_of(as_data(strings("k")), as_data((1.5,)))]),
    "sparse": sparse_of("sparse-coo", [4], as_data((2.0,)), indices=as_data((3,))),
}


def content_of(kept):
    file = io.BytesIO()
    write_kept(file, kept)
    return file.getvalue()


def test_values_of_every_kind_read_back_and_write_the_same_file(tmp_path):
    path = tmp_path / "a.tensors"
    path.write_bytes(content_of(KeptValues([VALUES, VALUES], {"seed": 2}, is_renewable=True)))
    kept = read_kept(path)
    assert labelled(kept.iterations).values == labelled([VALUES, VALUES]).values
    assert (kept.generated_with, kept.is_renewable) == ({"seed": 2}, True)
    assert content_of(kept) == path.read_bytes()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b'"format":1', b'"format":2', "from a later ort-parity"),
        (b'"shape":[3]', b'"shape":[4]', "is damaged"),
        (b"bfloat16", b"float17", "is damaged"),
        (b'"keys"', b'"clefs"', "is damaged"),
    ],
)
def test_a_faulty_index_is_refused(tmp_path, old, new, message):
    with zipfile.ZipFile(io.BytesIO(content_of(KeptValues([VALUES])))) as sound:
        members = {name: sound.read(name).replace(old, new) for name in sound.namelist()}
    with zipfile.ZipFile(tmp_path / "a.tensors", "w") as faulty:
        for name, content in members.items():
            faulty.writestr(name, content)
    with pytest.raises(InputError, match=message):
        read_kept(tmp_path / "a.tensors")


def test_a_file_of_the_first_format_still_reads():
    assert read_kept(ROOT / "tests/data/tensors-1/every-kind.tensors").iterations == [VALUES]


def test_the_files_in_a_folder_are_compared_and_never_left_out(tmp_path):
    for folder, last in (("old", 1.0), ("new", 2.0)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.json").write_text("[1]")
        for model, value in (("a", 1.0), ("b", last)):
            kept = KeptValues([{"y": as_data((0.0,))}, {"y": as_data((value,))}])
            (tmp_path / folder / f"{model}.tensors").write_bytes(content_of(kept))
    old, new, skipped = read_dumps(Source(tmp_path / "old"), Source(tmp_path / "new"))
    assert not skipped
    assert [name for name in old if old[name] != new[name]] == ["b.tensors[1]:y"]
    with pytest.raises(InputError, match=r"holds a\.tensors"):
        load([Source(tmp_path / "old")], {"x": None}, ["x"], "input")
