"""A file as people really save it gives the same value as a clean one, or a message."""

import io
import json
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from onnx import helper, numpy_helper

from ort_parity.core.values.arrays import as_plain, from_numpy, strings
from ort_parity.core.values.data import NOTHING, map_of, sequence_of
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.value_types import ContainerType, TensorType
from ort_parity.errors import InputError
from ort_parity.models.samples import ordinary
from ort_parity.suites.tensor_files.loading import load
from ort_parity.suites.tensor_files.saving import is_earlier_save, save_inputs, save_outputs
from ort_parity.suites.tensor_files.sources import parse_source

X = np.array([[1.5, -2, 3], [4, 5, 6.25]], np.float32)
FLOATS = TensorType("float32")
NUMBERS = arrays.arrays(
    st.sampled_from([name for name, each in TYPES.items() if each.in_numpy and each.kind not in ("string", "complex")]),
    arrays.array_shapes(min_dims=0, max_dims=3, min_side=0),
)


def loaded(folder, *texts, side="input", **declared):
    declared = declared or {"x": FLOATS}
    return load([parse_source(text, folder) for text in texts], declared, list(declared), side).iterations


def npy(array, **options):
    file = io.BytesIO()
    np.save(file, array, **options)
    return file.getvalue()


def npz(*unnamed, **named):
    file = io.BytesIO()
    np.savez_compressed(file, *unnamed, **named)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "suffix", "content"),
    [
        ("a.npy", "", npy(X)),
        ("a.npy", "", npy(np.asfortranarray(X))),
        ("a.npy", "", npy(X.astype(">f4"))),
        ("a.npy", "", npy(X.astype(np.float64))),
        ("no extension", "", npy(X)),
        ("a:b=c.npy", "", npy(X)),
        ("a.npz", "", npz(x=X)),
        ("a.npz", "", npz(X)),
        ("a.pb", "", numpy_helper.from_array(X, "x").SerializeToString()),
        ("a.pb", "", helper.make_tensor("", 1, X.shape, X.ravel()).SerializeToString()),
        ("a.json", "", json.dumps({"x": X.tolist()}).encode()),
        ("a.json", "", json.dumps([{"x": X.tolist()}], indent=2).replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.JSON", "", json.dumps(X.tolist()).encode("utf-16")),
        ("a.txt", "", b' [["1.5", -2, 3], [4, 5, 625e-2]]'),
        ("a.bin", ":float32[2,3]", X.tobytes()),
        ("a.bin", ":float[2, 3]:big", X.astype(">f4").tobytes()),
        ("a.bin", ":>f4[2,3]:F", X.astype(">f4").tobytes("F")),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
@pytest.mark.parametrize("lead", ["", "x:", "x="])
def test_every_form_gives_the_same_tensor(tmp_path, name, suffix, content, lead):
    (tmp_path / name).write_bytes(content)
    assert loaded(tmp_path, lead + name + suffix) == [{"x": from_numpy(X)}]


@given(NUMBERS, st.sampled_from("<>"), st.sampled_from("CF"))
def test_any_array_survives_npy_raw_and_polygraphys_json(array, order, layout):
    stored = np.array(array, array.dtype.newbyteorder(order), order=layout)
    expected, declared = [{"x": from_numpy(array)}], TensorType(array.dtype.name)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.save(folder / "a.npy", stored)
        (folder / "a.bin").write_bytes(stored.tobytes(layout))
        save_inputs(folder / "a.json", expected)
        raw = f"a.bin:{order}{array.dtype.name}{list(array.shape)}:{layout}"
        assert [loaded(folder, text, x=declared) for text in ("a.npy", raw, "a.json")] == [expected] * 3


@given(st.sampled_from([".npy", ".npz", ".pb", ".json"]), st.data())
def test_a_damaged_file_is_read_or_refused_but_never_a_traceback(suffix, data):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"a{suffix}")
        save_inputs(Path(scratch, "a.json"), [{"x": from_numpy(X)}])
        whole = {".npy": npy(X), ".npz": npz(x=X), ".pb": numpy_helper.from_array(X).SerializeToString()}
        content = bytearray(whole.get(suffix) or path.read_bytes())
        cut = data.draw(st.integers(0, len(content) - 1))
        path.write_bytes(content[:cut])
        with pytest.raises(InputError):
            loaded(Path(scratch), path.name)
        content[cut] = data.draw(st.integers(0, 255))
        path.write_bytes(content)
        try:
            assert loaded(Path(scratch), path.name)
        except InputError as error:
            assert error.remedy


@pytest.mark.parametrize(
    ("text", "type", "expected"),
    [
        (
            '[NaN, Infinity, "-Infinity", "NaN", -0.0]',
            "float32",
            np.array([np.nan, np.inf, -np.inf, np.nan, -0.0], "f4"),
        ),
        ('[9007199254740993, "9007199254740993", 2.0]', "int64", np.array([2**53 + 1, 2**53 + 1, 2])),
        ("[18446744073709551615]", "uint64", np.array([2**64 - 1], np.uint64)),
        ("[true, 0, 1]", "bool", np.array([True, False, True])),
        ('["\\ud83d\\ude00", "a\\u0000", ""]', "string", strings("\U0001f600", "a\0", "")),
        ("[]", "int32", np.zeros(0, np.int32)),
        ("3", "float16", np.array(3, np.float16)),
    ],
)
def test_plain_json_takes_the_declared_type(tmp_path, text, type, expected):
    (tmp_path / "a.json").write_text(text)
    assert loaded(tmp_path, "a.json", x=TensorType(type)) == [{"x": from_numpy(expected)}]


class Bomb:
    def __reduce__(self):
        return pytest.fail, ("something was unpickled",)


@pytest.mark.parametrize(
    ("name", "content", "type", "message"),
    [
        ("a.npy", npy(np.array([Bomb()]), allow_pickle=True), "string", "unpickling"),
        ("a.npz", npz(x=np.array([Bomb()])), "string", "unpickling"),
        ("a.pkl", pickle.dumps(Bomb()), "float32", "is a pickle"),
        ("a.npy", pickle.dumps(Bomb()), "float32", "is no .npy"),
        ("a.json", b'{"x": {"tensor": "AAAA", "polygraphy_class": "Tensor"}}', "float32", "may be a pickle"),
        ("a.npy", npy(np.array([1e39])), "float32", "float32 cannot hold 1e"),
        ("a.npy", npy(np.array([-1])), "uint64", "cannot hold -1"),
        ("a.npy", npy(np.array([2**53 + 1])), "float64", "cannot hold"),
        ("a.npy", npy(np.array(["a"])), "float32", "string, not float32"),
        ("a.npz", npz(y=X), "float32", "no input 'y'"),
        ("a.json", b"[1.5]", "int64", "fractions"),
        ("a.json", b"[300]", "uint8", "cannot hold 300"),
        ("a.json", b"[1e39]", "float32", "cannot hold"),
        ("a.json", b"[1e999]", "float64", "no float can hold 1e999"),
        ("a.json", b'["1e-999"]', "float64", "no float can hold 1e-999"),
        ("a.json", b"[9007199254740993.0]", "int64", "last digits"),
        ("a.json", b"[" * 40 + b"1" + b"]" * 40, "float32", "over 32 dimensions"),
        ("a.json", b"[[1], [2, 3]]", "float32", "differ in length"),
        ("a.json", b"[1, null]", "float32", "null"),
        ("a.json", b'["1,5"]', "float32", "1,5"),
        ("a.json", b'{"x": [1], "x": [2]}', "float32", "twice"),
        ("a.json", b"[1, 2,]", "float32", "not valid JSON"),
        ("a.json", b"[" * 100_000, "float32", "not valid JSON"),
        ("a.bin", X.tobytes(), "float32", "state its layout"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_would_lose_or_guess_is_refused(tmp_path, name, content, type, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, name, x=TensorType(type))


def test_a_raw_dump_must_fill_its_shape(tmp_path):
    (tmp_path / "a.bin").write_bytes(X.tobytes())
    with pytest.raises(InputError, match=r"has 24 bytes, and float64\[2,3\] takes 48"):
        loaded(tmp_path, "a.bin:float64[2,3]")


def test_expected_outputs_may_be_in_float64(tmp_path):
    np.save(tmp_path / "a.npy", np.array([0.1]))
    assert loaded(tmp_path, "a.npy", side="output") == [{"x": from_numpy(np.array([0.1], np.float32))}]


@pytest.mark.parametrize(
    ("numbers", "type"),
    [
        ([1e300], "float32"),
        ([1.0, -1e5], "float16"),
        ([1e39], "bfloat16"),
        ([500.0], "float8_e4m3fn"),
        ([np.inf], "float8_e4m3fn"),
        ([100.0], "float4_e2m1fn"),
        ([np.nan], "float4_e2m1fn"),
        ([1e-300, 0.0], "float32"),
        ([1e-300], "float8_e8m0fnu"),
    ],
)
def test_an_expected_value_is_never_rounded_into_another(tmp_path, numbers, type):
    array, tensor = np.array(numbers), TensorType(type)
    np.save(tmp_path / "a.npy", array)
    (tmp_path / "a.json").write_text(json.dumps(numbers))
    (tmp_path / "a.pb").write_bytes(numpy_helper.from_array(array).SerializeToString())
    supplies = [(parse_source(name, tmp_path), tensor) for name in ("a.npy", "a.json", "a.pb")]
    supplies += [({"x": value}, tensor) for value in (array, numbers, list(array), [str(each) for each in numbers])]
    supplies += [({"x": [array]}, ContainerType("sequence", tensor))]
    supplies += [({"x": dict(enumerate(array))}, ContainerType("map", tensor, "int64"))]
    for supply, declared in supplies:
        with pytest.raises(InputError, match=f"{type} cannot hold"):
            load([supply], {"x": declared}, ["x"], "output")


def test_what_is_only_rounding_is_allowed():
    numbers = np.array([0.9, 1e-60, 1e-45, -np.inf, np.nan])
    for wide in (numbers, np.array([3.4028235e38]), np.array([1e-45])):
        assert load([{"x": wide}], {"x": FLOATS}, ["x"], "output").iterations == [
            {"x": from_numpy(wide.astype(np.float32))}
        ]


@pytest.mark.parametrize(
    ("value", "declared", "message"),
    [
        ([np.float32(1.5)], TensorType("int64"), "fractions"),
        ([np.complex64(1j)], FLOATS, "complex"),
        (object(), FLOATS, "object"),
        ({"1": 1, "01": 2}, ContainerType("map", FLOATS, "int64"), "the same int64"),
    ],
)
def test_a_value_in_memory_is_not_altered_either(value, declared, message):
    with pytest.raises(InputError, match=message):
        load([{"x": value}], {"x": declared}, ["x"], "input")


def test_every_tensor_file_in_a_folder_is_loaded(tmp_path):
    (tmp_path / "a.npy").write_bytes(npy(X))
    (tmp_path / "more.npz").write_bytes(npz(b=2 * X))
    (tmp_path / "c.json").write_text(json.dumps((3 * X).tolist()))
    (tmp_path / "d.PB").write_bytes(numpy_helper.from_array(4 * X, "d").SerializeToString())
    for other in ("notes.txt", "._a.npy", "output_0.pb"):
        (tmp_path / other).write_text("not for this side")
    (feed,) = loaded(tmp_path, ".", **dict.fromkeys("abcd", FLOATS))
    assert feed == {name: from_numpy(X * factor) for factor, name in enumerate("abcd", 1)}


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("x.npy", "deeper/x.npy", "deeper/x.npy, which would be left out"),
        ("test_data_set_0/x.npy", "x.npy", "x.npy, which would be left out"),
        ("x.npy", "y.bin", "state its layout"),
    ],
)
def test_a_tensor_file_that_has_no_place_is_refused(tmp_path, first, second, message):
    for name in (first, second):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(npy(X) if name.endswith(".npy") else X.tobytes())
    with pytest.raises(InputError, match=message):
        loaded(tmp_path, ".")


def test_a_header_that_claims_too_much_is_damage_and_no_lack_of_memory(tmp_path):
    (tmp_path / "a.npy").write_bytes(npy(X).replace(b"(2, 3), }" + b" " * 14, b"(2, 300000000000000), }"))
    with pytest.raises(InputError, match="damaged"):
        loaded(tmp_path, "a.npy")


def test_saving_to_a_folder_leaves_nothing_of_a_longer_save(tmp_path):
    feed = {"x": from_numpy(X)}
    for count in (3, 1):
        save_inputs(tmp_path / "saved", [feed] * count)
    assert loaded(tmp_path, "saved") == [feed]


def test_files_add_up_until_a_name_repeats(tmp_path):
    for name, factor in {"a": 1, "b": 2, "other": 3}.items():
        np.save(tmp_path / f"{name}.npy", X * factor)
    feeds = loaded(tmp_path, "a.npy", "b.npy", "a:other.npy", "b:a.npy", a=FLOATS, b=FLOATS)
    assert [[as_plain(feed[name])[0, 2] for name in "ab"] for feed in feeds] == [[3, 6], [9, 3]]
    with pytest.raises(InputError, match="which input it is for, of a, b"):
        loaded(tmp_path, "other.npy", a=FLOATS, b=FLOATS)


def test_the_standards_folders_go_by_position_and_in_numerical_order(tmp_path):
    for number in (10, 2):
        (folder := tmp_path / f"data/test_data_set_{number}").mkdir(parents=True)
        (folder / "input_0.pb").write_bytes(numpy_helper.from_array(X * number).SerializeToString())
        (folder / "input_1.pb").write_bytes(numpy_helper.from_list([X, X]).SerializeToString())
        (folder / "output_0.pb").write_bytes(numpy_helper.from_array(-X).SerializeToString())
    items = sequence_of([from_numpy(X)] * 2)
    feeds = loaded(tmp_path, "data", b=FLOATS, a=ContainerType("sequence", FLOATS))
    assert feeds == [{"b": from_numpy(X * number), "a": items} for number in (2, 10)]
    assert loaded(tmp_path, "data/test_data_set_2", side="output") == [{"x": from_numpy(-X)}]


@pytest.mark.parametrize("name", ["saved.json", "folder"])
def test_every_kind_of_value_survives_saving(tmp_path, name):
    values = {
        "text": (from_numpy(strings("\U0001f600", "")), TensorType("string")),
        "nul": (from_numpy(strings("a\0")), TensorType("string")),
        "brain": (ordinary("bfloat16", (3,)), TensorType("bfloat16")),
        "nibbles": (ordinary("int4", (3,)), TensorType("int4")),
        "items": (sequence_of([from_numpy(X)]), ContainerType("sequence", FLOATS)),
        "entries": (
            map_of(from_numpy(np.array([3, -1])), from_numpy(np.array([np.inf, 0.1], "f4"))),
            ContainerType("map", FLOATS, "int64"),
        ),
        "nothing": (NOTHING, ContainerType("optional", FLOATS)),
    }
    feeds = [{key: value for key, (value, _) in values.items()}] * 2
    save_inputs(tmp_path / name, feeds)
    assert [is_earlier_save(tmp_path / name, side, feeds[0]) for side in ("input", "output")] == [True, False]
    assert loaded(tmp_path, name, **{key: type for key, (_, type) in values.items()}) == feeds


@pytest.mark.parametrize(
    "value", [NOTHING, from_numpy(strings("a\0")), map_of(from_numpy(np.array([3])), from_numpy(np.ones(1, "f4")))]
)
def test_saved_inputs_with_no_array_are_an_earlier_save_for_their_own_model_alone(tmp_path, value):
    save_inputs(tmp_path / "a.json", [{"x": value}])
    feeds = [{"x": value}, {"other": value}, {"x": value, "other": value}, {"x": from_numpy(X)}]
    assert [is_earlier_save(tmp_path / "a.json", "input", feed) for feed in feeds] == [True, False, False, False]


@pytest.mark.parametrize(
    "text", ["[]", "[{}]", '[{"tags": ["a"], "owner": null}]', '[{"x": ["a"]}]', '[{"x": {"a": 1}}]']
)
def test_a_users_own_json_is_no_earlier_save(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    assert not is_earlier_save(tmp_path / "a.json", "input", {"x": from_numpy(strings("a"))})


def test_runners_that_disagree_must_be_chosen_between(tmp_path):
    save_outputs(tmp_path / "a.json", {"python": [{"x": from_numpy(X)}], "java": [{"x": from_numpy(-X)}]})
    with pytest.raises(InputError, match="python@"):
        loaded(tmp_path, "a.json", side="output")
    assert loaded(tmp_path, "java@a.json", side="output") == [{"x": from_numpy(-X)}]
