"""A .npz is judged by its headers, and a wider float is rounded in the open."""

import zipfile

import numpy as np
import pytest
from onnx import numpy_helper

from ort_parity.core.values.arrays import from_numpy
from ort_parity.core.values.value_types import ContainerType, TensorType
from ort_parity.errors import InputError
from ort_parity.suites import limits
from ort_parity.suites.tensor_files.loading import load
from ort_parity.suites.tensor_files.sources import Source, parse_source

FLOATS = TensorType("float32", ("N", 3))
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def loaded(folder, *texts, **declared):
    return load([parse_source(text, folder) for text in texts], declared, list(declared), "input")


def test_arrays_saved_by_position_go_in_the_models_order(tmp_path):
    names = [f"input {letter}" for letter in "lkjihgfedcba"]
    np.savez(tmp_path / "a.npz", *(X + number for number in range(12)))
    (feed,) = loaded(tmp_path, "a.npz", **dict.fromkeys(names, FLOATS)).iterations
    assert feed == {name: from_numpy(X + number) for number, name in enumerate(names)}


def test_positions_and_names_may_be_mixed_but_not_collide(tmp_path):
    np.savez(tmp_path / "a.npz", X, mask=-X)
    assert loaded(tmp_path, "a.npz", x=FLOATS, mask=FLOATS).iterations == [{"x": from_numpy(X), "mask": from_numpy(-X)}]
    with pytest.raises(InputError, match="second value for the input 'mask'"):
        loaded(tmp_path, "a.npz", mask=FLOATS, x=FLOATS)


def test_a_position_is_a_name_where_the_model_has_it_and_must_otherwise_exist(tmp_path):
    np.savez(tmp_path / "a.npz", X, -X)
    assert loaded(tmp_path, "a.npz", arr_1=FLOATS, arr_0=FLOATS).iterations[0]["arr_0"] == from_numpy(X)
    with pytest.raises(InputError, match="no input number 1, which arr_1"):
        loaded(tmp_path, "a.npz", x=FLOATS)


@pytest.fixture
def never_inflated(monkeypatch):
    monkeypatch.setattr(np.lib.format, "read_array", lambda *_, **__: pytest.fail("an array was inflated"))


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x": X, "typo": X}, "no input 'typo'"),
        ({"x": X, "y": X.T}, r"shape \[3, 2\] does not fit"),
        ({"x": X, "y": X.astype(str)}, "string, not float32"),
        ({"x": X, "y": X.astype(object)}, "unpickling"),
    ],
)
def test_a_wrong_header_is_refused_before_any_array_is_inflated(tmp_path, never_inflated, arrays, message):
    np.savez_compressed(tmp_path / "good.npz", x=X, y=X)
    np.savez_compressed(tmp_path / "bad.npz", **arrays)
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, "good.npz", "bad.npz", x=FLOATS, y=FLOATS)


@pytest.mark.parametrize(("type", "files"), [("float32", 2), ("uint8", 2), ("float64", 1)])
def test_the_limit_counts_every_file_in_the_models_type(tmp_path, never_inflated, monkeypatch, type, files):
    monkeypatch.setattr(limits, "MOST_BYTES", 1_500_000)
    np.savez_compressed(tmp_path / "a.npz", x=np.zeros((100_000, 3), "uint8" if type == "float64" else type))
    with pytest.raises(InputError, match="the limit"):
        loaded(tmp_path, *["a.npz"] * files, x=TensorType("float64" if type == "float64" else "float32"))


def test_a_spreadsheet_is_named_as_one(tmp_path):
    with zipfile.ZipFile(tmp_path / "rows.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
    with pytest.raises(InputError, match=r"is a spreadsheet\. Save it as CSV"):
        loaded(tmp_path, "rows.xlsx", x=FLOATS)


@pytest.mark.parametrize(("own", "declared"), [("float64", "float32"), ("float64", "float16"), ("float32", "float16")])
def test_a_wider_float_is_rounded_and_the_origin_says_so(tmp_path, own, declared):
    wide, type = np.array([0.1, np.nan], own), TensorType(declared)
    np.save(tmp_path / "x.npy", wide)
    np.savez(tmp_path / "x.npz", x=wide)
    (tmp_path / "x.pb").write_bytes(numpy_helper.from_array(wide).SerializeToString())
    supplies = {name: Source(tmp_path / name) for name in ("x.npy", "x.npz", "x.pb")} | {"the caller": {"x": wide}}
    for title, supply in supplies.items():
        assert load([supply], {"x": type}, ["x"], "input") == (
            [{"x": from_numpy(wide.astype(declared))}],
            {"x": f"from {title}, rounded from {own}"},
        )
    in_sequence = load([{"x": [wide]}], {"x": ContainerType("sequence", type)}, ["x"], "input")
    assert in_sequence.origins == {"x": f"from the caller, rounded from {own}"}


@pytest.mark.parametrize("value", [np.array([0.5, np.nan]), np.array([0.1], np.float16), [0.1]])
def test_nothing_is_said_of_an_exact_conversion_or_of_plain_numbers(value):
    assert load([{"x": value}], {"x": TensorType("float32")}, ["x"], "input").origins == {"x": "from the caller"}


def test_arrays_saved_by_position_leave_no_input_to_be_generated(tmp_path):
    np.savez(tmp_path / "a.npz", X, -X)
    np.save(tmp_path / "mask.npy", X)
    declared = dict.fromkeys(["ids", "types", "mask"], FLOATS)
    assert loaded(tmp_path, "a.npz", "mask.npy", **declared).origins.keys() == declared.keys()
    with pytest.raises(InputError, match="too few for the inputs ids, types"):
        loaded(tmp_path, "a.npz", **declared)


@pytest.mark.parametrize("file", ["p.npy", "p.npz", "p.json", "p.csv"])
def test_a_matrix_of_floats_goes_to_the_only_output_of_floats(tmp_path, file):
    np.save(tmp_path / "p.npy", X)
    np.savez(tmp_path / "p.npz", X)
    np.savetxt(tmp_path / "p.csv", X, delimiter=",")
    (tmp_path / "p.json").write_text(str(X.tolist()))
    maps = ContainerType("sequence", ContainerType("map", TensorType("float32"), "int64"))

    def names(side, labels=None, **declared):
        return list(load([Source(tmp_path / file)], declared, list(declared), side, labels).origins)

    label = TensorType("int64", ("N",))
    assert names("output", {"scores": [4, 5, 6]}, label=label, scores=maps) == ["scores"]
    assert names("output", label=label, scores=FLOATS) == ["scores"]
    with pytest.raises(InputError, match="NAME:PATH"):
        names("output", logits=FLOATS, scores=FLOATS)
    with pytest.raises(InputError, match="NAME:PATH"):
        names("input", label=label, scores=FLOATS)
