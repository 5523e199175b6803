"""A CSV file as people really save it gives the same values as a clean one, or names what is unclear."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from ort_parity.core.values.arrays import as_plain, from_numpy, strings
from ort_parity.core.values.value_types import ContainerType, TensorType
from ort_parity.errors import InputError
from ort_parity.suites.tensor_files import csv_files
from ort_parity.suites.tensor_files.csv_numbers import PlainRows
from ort_parity.suites.tensor_files.dumps import read_dumps
from ort_parity.suites.tensor_files.loading import load
from ort_parity.suites.tensor_files.sources import Source, parse_source

X = np.array([[1.5, -2, np.nan], [1234.5, 0, 1]], np.float32)
MATRIX = {"x": TensorType("float32", ("N", 3))}
COLUMNS = {
    "petal_width__cm_": TensorType("float32", (None, 1)),
    "_2nd": TensorType("int64", (None,)),
    "code": TensorType("string", (None, 1)),
    "member": TensorType("bool", (None, 1)),
}
BY_COLUMN = {
    "petal_width__cm_": from_numpy(np.array([[0.1], [np.nan]], np.float32)),
    "_2nd": from_numpy(np.array([3, -4])),
    "code": from_numpy(strings("007", "NA").reshape(2, 1)),
    "member": from_numpy(np.array([[True], [False]])),
}


@pytest.fixture
def read(tmp_path):
    def read(text, declared, source="rows.csv", side="input", **more):
        (tmp_path / source.split(":")[-1]).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load([parse_source(source, tmp_path)], declared, list(declared), side, **more)

    return read


def saved_by_numpy(**options):
    file = io.StringIO()
    np.savetxt(file, X, **options)
    return file.getvalue()


MATRIX_FORMS = {
    "no header": "1.5,-2,\n1234.5,0,1\n",
    "header": "a,b,c\n1.5,-2,NaN\n1234.5,0,1",
    "header that starts like a zip file": "PK,b,c\n1.5,-2,NaN\n1234.5,0,1",
    "header that starts like JSON": "[a],b,c\n1.5,-2,NaN\n1234.5,0,1",
    "header with the input's name": "x,y,z\n1.5,-2,NaN\n1234.5,0,1",
    "pandas": ",a,b,c\n0,1.5,-2.0,\n1,1234.5,False,True\n",
    "pandas, of an array": ",0,1,2\n17,1.5,-2.0,\n4,1234.5,0.0,1.0\n",
    "pandas, of an array, with no index": "0,1,2\n1.5,-2.0,\n1234.5,0.0,1.0\n",
    "pandas, saved twice": ",Unnamed: 0,a,b,c\n0,0,1.5,-2.0,\n1,1,1234.5,0.0,1.0\n",
    "Excel": "\ufeffa,b,c\r\n1.5,-2,#N/A\r\n1234.5,FALSE,TRUE\r\n\r\n\r\n",
    "Excel, grouped": 'a,b,c\r\n1.50,-2.00,\r\n"1,234.50",0.00,1.00\r\n',
    "Excel, with an empty column": "a,b,c,\n1.5,-2,,\n1234.5,0,1,\n",
    "Excel in German": "a;b;c\r\n1,5;-2;\r\n1.234,5;0;1\r\n",
    "Excel in German, no header": "1,5;-2;\r\n1234,5;0;1\r\n",
    "Excel on an old Mac": "a,b,c\r1.5,-2,\r1234.5,0,1",
    "stated delimiter": "sep=;\na;b;c\n1.5;-2;\n1234.5;0;1\n",
    "quoted decimal commas": 'a,b,c\n"1,5",-2,\n"1234,5",0,1\n',
    "tabs": "a\tb, in cm\tc\n1.5\t-2\t\n1234.5\t0\t1\n",
    "R's write.csv": '"","V1","V2","V3"\n"1",1.5,-2,NA\n"2",1234.5,0,1\n',
    "R's write.csv2": '"";"V1";"V2";"V3"\n"1";1,5;-2;NA\n"2";1234,5;0;1\n',
    "R's write.table": '"V1" "V2" "V3"\n"1" 1.5 -2 NA\n"2" 1234.5 0 1\n',
    "savetxt": saved_by_numpy(),
    "savetxt, aligned": saved_by_numpy(fmt="%9.2f", header="a b c"),
    "savetxt, with a row commented out": "# 7 8 9\n" + saved_by_numpy(),
    "savetxt, with comments": saved_by_numpy(delimiter=",", header="from the test set\na,b,c"),
    "typed": "\n a, b, c\n1.5, -2, null\n\n1234.5 , +0, 1e0\n  \n",
    "a delimiter after each row": "1.5,-2,,\n1234.5,0,1,\n",
}


@pytest.mark.parametrize("form", MATRIX_FORMS)
@pytest.mark.parametrize("source", ["rows.csv", "x:rows.TSV"])
def test_every_form_gives_the_same_matrix(read, form, source):
    assert read(MATRIX_FORMS[form], MATRIX, source).iterations == [{"x": from_numpy(X)}]


@pytest.mark.parametrize(
    "text",
    [
        "petal width (cm),2nd,code,member\n0.1,3,007,True\n,-4,NA,False\n",
        ",member,code,2nd,petal width (cm)\n0,1,007,3.0,0.1\n1,0,NA,-4.0,\n",
        'Petal Width (cm);_2nd; CODE ;member\n0,1;3;"007";TRUE\nNA;-4;"NA";FALSE\n',
        "petal_width__cm_, 2nd, code, member\n0.1, 3, 007, true\nnan, -4, NA, false\n",
    ],
)
def test_columns_go_by_name_in_any_order(read, text):
    assert read(text, COLUMNS) == ([BY_COLUMN], dict.fromkeys(COLUMNS, "from rows.csv"))


def test_a_label_and_an_id_are_left_out_and_named(read):
    loaded = read("id,petal width (cm),2nd,code,member,label\na,0.1,3,007,1,1.5\nb,,-4,NA,0,x\n", COLUMNS)
    assert loaded.iterations == [BY_COLUMN]
    assert loaded.origins["code"] == "from rows.csv (columns not used: id, label)"


def test_an_input_is_left_to_be_generated_only_if_no_column_could_be_it(read):
    assert read("code,2nd\n007,3\n", COLUMNS).origins.keys() == {"code", "_2nd"}
    with pytest.raises(InputError, match=r"no column for the input .*'member', .* its column 'membre'"):
        read("petal width (cm),code,2nd,membre\n1,007,3,1\n", COLUMNS)
    assert read("code,membre\n007,1\n", COLUMNS, "code:rows.csv").origins == {"code": "from rows.csv"}


@given(st.lists(st.tuples(st.text(st.characters(codec="utf-8")), st.integers(-(2**63), 2**63 - 1)), min_size=1))
def test_any_text_and_any_integer_survive(rows):
    declared = {"text": TensorType("string", (None,)), "number": TensorType("int64", (None,))}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "rows.csv")
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([list(declared), *rows])
        (feed,) = load([Source(path)], declared, list(declared), "input").iterations
    assert list(zip(as_plain(feed["text"]), as_plain(feed["number"]), strict=True)) == rows


@given(arrays.arrays(np.float64, arrays.array_shapes(min_dims=2, max_dims=2)), st.sampled_from(" ,\t"))
def test_any_matrix_survives_savetxt(array, delimiter):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "x.txt")
        np.savetxt(path, array, delimiter=delimiter)
        (feed,) = load([Source(path)], {"x": TensorType("float64", (None, None))}, ["x"], "input").iterations
    np.testing.assert_array_equal(as_plain(feed["x"]), array, strict=True)


@given(st.text(',;\t "\n\r#01.xNA', max_size=30), st.sampled_from([MATRIX, COLUMNS, {"x": TensorType("string")}]))
def test_any_file_is_read_or_refused_but_never_a_traceback(text, declared):
    with tempfile.TemporaryDirectory() as scratch:
        source = Source(Path(scratch, "rows.csv"))
        source.path.write_bytes(text.encode())
        try:
            old, new, _ = read_dumps(source, source)
            assert old == new
            assert load([source], declared, list(declared), "input").iterations
        except InputError as error:
            assert error.remedy


@pytest.mark.parametrize(
    ("text", "type", "shape", "expected"),
    [
        ("a,b\n1,2\n3,4\n", "int32", (1, 2), [[[1, 2]], [[3, 4]]]),
        ("1\n2\n3\n4\n", "int64", (2, 1), [[[1], [2]], [[3], [4]]]),
        ("1,2\n3,4\n5,6\n", "int64", (2,), [[1, 2], [3, 4], [5, 6]]),
        ("5\n6\n", "float32", (), [5, 6]),
        ("0,1,2\n3,4,5\n", "float32", (2, 3), [[[0, 1, 2], [3, 4, 5]]]),
        ("5,6,7\n", "uint8", ("N",), [[5, 6, 7]]),
        ("5,6\n7,8\n", "float16", ("N", 1, 2), [[[[5, 6]], [[7, 8]]]]),
        ("price\n1,5\n2\n", "float32", ("N", 1), [[[1.5], [2]]]),
        ("x\n18446744073709551615\n", "uint64", None, [[2**64 - 1]]),
        ('x\nhello, world\n""\n"a ""b""\nc"\n12 34\n', "string", ("N",), [["hello, world", "", 'a "b"\nc', "12 34"]]),
        ("0,1\na,b\n", "string", ("N", 2), [[["a", "b"]]]),
        (",city,kind\n0,a,b\n", "string", ("N", 2), [[["a", "b"]]]),
    ],
)
def test_rows_take_the_declared_shape(read, text, type, shape, expected):
    feeds = read(text, {"x": TensorType(type, shape)}).iterations
    assert [as_plain(feed["x"]).tolist() for feed in feeds] == expected
    assert {feed["x"].type for feed in feeds} == {type}


def test_a_fixed_batch_of_one_takes_a_row_of_every_column(read):
    feeds = read("b,a\nx,1\ny,2\n", {"a": TensorType("int64", (1, 1)), "b": TensorType("string", (1,))}).iterations
    assert [[as_plain(feed[name]).tolist() for name in "ab"] for feed in feeds] == [[[[1]], ["x"]], [[[2]], ["y"]]]


@pytest.mark.parametrize(
    ("text", "type", "shape", "message"),
    [
        ("id,a,b\n1,2,3\n", "float32", ("N", 2), r"3 columns \(id, a, b\).*takes 2"),
        ("id,label\n1,2\n3,4\n", "float32", ("N",), "takes 1.*Rename its column to 'x'"),
        (",a\n0,2\n", "float32", ("N", 2), r"1 column \(a\).*takes 2"),
        ("0,1\n3,4\n", "float32", ("N", 2), "could be a header or a row"),
        ("1.5,abc\n3,4\n", "float32", ("N", 2), "could be a header or a row"),
        ("?,1\n3,4\n", "float32", ("N", 2), "could be a header or a row"),
        ("text\nhello\n", "string", ("N",), "could be a header or a row. Make the header 'x'"),
        ("x,y\n1,2\n", "float32", ("N", "F"), "the column of that name .* or all"),
        ("x,x\n1,2\n", "float32", ("N", 1), "Columns 1, 2 .* could each be 'x'"),
        ("a,b\n1,2\n3\n", "float32", ("N", 2), "Line 3 .* has 1 cell, and line 1 has 2"),
        ("a,b\n1,5,2\n", "float32", ("N", 2), "Line 2 .* has 3 cells"),
        ('a,b\n"1",2,3\n', "float32", ("N", 2), "Line 2 .* has 3 cells"),
        ('"a","b"\n"1",2,\n', "float32", ("N", 2), "Line 2 .* has 3 cells"),
        ("1 2\n" * 30 + "# 3 4\n", "float32", ("N", 2), "Line 31 .* has 3 cells"),
        ("a,b\n1,2\n,\n", "float32", ("N", 2), "Line 3 .* missing values or no row"),
        ("x\n1\n\n2\n", "float32", ("N",), "Line 3 .* missing values or no row"),
        ("\n1\n2\n", "float32", ("N",), "Line 1 .* missing values or no row"),
        ('x\n"a\nb\n', "string", ("N",), "line 2 .* not valid CSV"),
        ('a,b\n"1,234",2\n', "float32", ("N", 2), "1,234, in which ',' could be"),
        ("a;b\n1.234;2\n", "float32", ("N", 2), "1.234, in which '.' could be"),
        ("a;b\n1.5;2,5\n", "float32", ("N", 2), "both 1.5 and 2,5"),
        ("a,b\n1,2\n3,50%\n", "float32", ("N", 2), "line 3 .* '50%' in column 2 is not a number"),
        ("x\n2020_01\n", "int64", ("N",), "is not a number"),
        ("a,b\n1,2\n3,\n", "int64", ("N", 2), "line 3 .* column 2 is a missing value"),
        ("x\n1.5\n", "int64", ("N",), "not a whole number"),
        ("x\n9007199254740993.0\n", "int64", ("N",), "too large to read exactly"),
        ("x\n1.0\n9007199254740993\n", "int64", ("N",), "too large to read exactly"),
        ("x\n300\n", "uint8", ("N",), "cannot hold 300"),
        ("x\n2\n", "bool", ("N",), "cannot hold 2"),
        ("x\n1e39\n", "float32", ("N",), "float32 cannot hold"),
        ("x\n1e999\n", "float64", ("N",), "outside the range"),
        ("1\n2\n3\n", "float32", (2, 1), "has 3 rows"),
        ("1\n" * 10_001, "float32", (1, 1), "limit of 10,000 iterations"),
        ("1,2,3,4\n", "float32", ("N", 2, 2), "Save it as .npy"),
        ("a,b\n", "float32", ("N", 2), "a header and no rows"),
        ("\n", "float32", ("N", 2), "has no rows"),
        ("x\nZürich\n".encode("cp1252"), "string", ("N",), "not UTF-8"),
    ],
    ids=lambda each: each[:20] if isinstance(each, str) else "",
)
def test_what_would_shift_drop_or_guess_is_refused(read, text, type, shape, message):
    with pytest.raises(InputError, match=message):
        read(text, {"x": TensorType(type, shape)})


def test_columns_are_never_given_out_by_position(read):
    with pytest.raises(InputError, match="names none of the inputs"):
        read("0.1,3,7,1\n", COLUMNS)


def test_a_weight_among_the_inputs_takes_no_column(tmp_path):
    (tmp_path / "rows.csv").write_text(MATRIX_FORMS["header"])
    declared = MATRIX | {"b": TensorType("float32", (2,))}
    assert load([Source(tmp_path)], declared, ["x"], "input").iterations == [{"x": from_numpy(X)}]


CLASSIFIER = {
    "label": TensorType("string", (None,)),
    "scores": ContainerType("sequence", ContainerType("map", TensorType("float32"), "string")),
}
ANIMALS = {"scores": ["dog", "cat", "ant"]}
SCORES = [{"dog": 0.5, "cat": 0.375, "ant": 0.125}, {"dog": 0, "cat": 0.25, "ant": 0.75}]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("scores.csv", "0.5,0.375,0.125\n0,0.25,0.75\n"),
        ("scores:p.csv", ",0,1,2\n0,0.5,0.375,0.125\n1,0.0,0.25,0.75\n"),
        ("p.csv", "ant,cat,dog\n0.125,0.375,0.5\n0.75,0.25,0\n"),
        ("p.csv", "id,ant,label,cat,dog\n1,0.125,dog,0.375,0.5\n2,0.75,ant,0.25,0\n"),
        ("scores:p.json", "[[0.5, 0.375, 0.125], [0, 0.25, 0.75]]"),
        ("p.json", str({"scores": SCORES}).replace("'", '"')),
    ],
)
def test_probabilities_become_maps_in_the_order_of_the_models_labels(read, source, text):
    (outputs,) = read(text, CLASSIFIER, source, "output", labels=ANIMALS).iterations
    assert as_plain(outputs["scores"]) == SCORES


def test_a_header_of_integer_labels_is_read_as_labels_unless_it_could_be_positions(read):
    declared = {"scores": ContainerType("sequence", ContainerType("map", TensorType("float32"), "int64"))}
    loaded = read("-1,7\n0.25,0.75\n", declared, side="output", labels={"scores": [7, -1]}, batch_sizes=[1])
    assert as_plain(loaded.iterations[0]["scores"]) == [{-1: 0.25, 7: 0.75}]
    with pytest.raises(InputError, match="could number its columns or give their classes"):
        read("0,1\n0.25,0.75\n", declared, side="output", labels={"scores": [1, 0]}, batch_sizes=[1])


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        ("scores.json", "[0.5, 0.25, 0.25]", r"shape \[3\], and the model has 3 classes"),
        ("scores.json", "[[0.5, 0.5]]", r"shape \[1, 2\]"),
        ("scores.csv", "cat,dog,bee\n0.5,0.25,0.25\n", "no column for the class 'ant'"),
    ],
)
def test_probabilities_for_other_classes_are_refused(read, source, text, message):
    with pytest.raises(InputError, match=message):
        read(text, CLASSIFIER, source, "output", labels=ANIMALS)


def test_the_answers_for_all_rows_are_dealt_to_the_iterations(read):
    text = "label,dog,cat,ant\ndog,0.5,0.375,0.125\nant,0,0.25,0.75\n"
    first, second = read(text, CLASSIFIER, side="output", labels=ANIMALS, batch_sizes=[1, 1]).iterations
    assert [as_plain(each["scores"]) for each in (first, second)] == [SCORES[:1], SCORES[1:]]
    assert as_plain(second["label"]).tolist() == ["ant"]
    assert len(read(text, CLASSIFIER, side="output", labels=ANIMALS, batch_sizes=[2, 2]).iterations) == 1


def test_an_output_of_the_declared_shape_is_one_iterations_whatever_the_rows():
    declared = {"y": TensorType("float32", (2,))}
    assert len(load([{"y": [1, 2]}], declared, ["y"], "output", batch_sizes=[1, 1]).iterations) == 1


@pytest.mark.parametrize(("batch", "expected"), [(3, [0, 1, 0]), (2, [1, 0])])
def test_the_number_of_input_rows_tells_a_first_label_of_0_from_pandas_header(read, batch, expected):
    loaded = read("0\n1\n0\n", {"label": TensorType("int64", (None,))}, side="output", batch_sizes=[batch])
    assert as_plain(loaded.iterations[0]["label"]).tolist() == expected


def dumps_of(folder, old, new):
    for name, content in {"old": old, "new": new}.items():
        if isinstance(content, str):
            (folder / f"{name}.csv").write_text(content, newline="")
        elif isinstance(content, dict):
            np.savez(folder / f"{name}.npz", **content)
        else:
            np.save(folder / f"{name}.npy", content)
    return read_dumps(*(Source(next(folder.glob(f"{name}.*"))) for name in ("old", "new")))


@pytest.mark.parametrize(
    ("old", "new", "is_same"),
    [
        (MATRIX_FORMS["pandas"], X, True),
        (X, MATRIX_FORMS["savetxt"], True),
        (MATRIX_FORMS["Excel in German"], MATRIX_FORMS["pandas"], True),
        (MATRIX_FORMS["no header"], MATRIX_FORMS["R's write.csv"], True),
        ("0.1\n0.2\n", np.array([[0.1], [0.2]], np.float32), True),
        ("age,city\n3,007\n", {"age": np.array([3]), "city": np.array(["007"])}, True),
        ("0,1\n2,3\n", "0,1\n2.0,3.0\n", True),
        (MATRIX_FORMS["pandas"], X[::-1], False),
        ("a,b\n1,2\n", "b,a\n2,1\n", False),
        ("a,b\n1,2\n", "a,c\n1,2\n", False),
        ("Unnamed: 0,\n1,\n", "Unnamed: 0,\n2,\n", False),
        ("code\n007\n", "code\n7\n", False),
        (",b\nx,y\n", ",b\nz,y\n", False),
        ("age,id\n3,1\n", {"age": np.array([3])}, False),
        ("9007199254740993,0.5\n", "9007199254740992,0.5\n", False),
    ],
    ids=lambda each: "",
)
def test_diff_reads_a_table_as_the_other_side_suggests(tmp_path, old, new, is_same):
    dumps = dumps_of(tmp_path, old, new)
    assert dumps.old
    assert (dumps.old == dumps.new) == is_same


ODD_CELLS = ["", " 1", "007", "-0", "1e999", "1e-999", "1.234", '"2,5"', "1-2", "NA", "9007199254740993", "1\n", '"']


@given(
    st.sampled_from([",", ";", "\t", " ", "|"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([["a"], ["a", "b"], ["", "a"], ["0", "1", "2"], ["1", "2"]]),
    st.sampled_from(["3", "0", "-1.5e-3", "1.250"]),
    st.dictionaries(st.integers(0, 23), st.sampled_from(ODD_CELLS), max_size=2),
    st.sampled_from(["float32", "int64", "string"]),
)
def test_numpy_reads_a_long_table_as_the_rules_for_cells_do(delimiter, newline, header, usual, odd, element):
    rows = [header, *([usual] * (len(header) - 1) + [odd.get(row, usual)] for row in range(24))]

    def readings(source):
        found = []
        for reader in (
            lambda: load([source], {"x": TensorType(element, (None, None))}, ["x"], "input"),
            lambda: load([source], {"a": TensorType(element, (None,))}, ["a"], "input"),
            lambda: read_dumps(source, source),
        ):
            try:
                found.append(reader())
            except InputError as error:
                found.append(str(error))
        return found

    with tempfile.TemporaryDirectory() as scratch, pytest.MonkeyPatch.context() as patch:
        source = Source(Path(scratch, "rows.csv"))
        source.path.write_text("".join(delimiter.join(row) + newline for row in rows), newline="")
        with_numpy = readings(source)
        patch.setattr(csv_files, "plain_rows", lambda *_: None)
        assert with_numpy == readings(source)


def test_a_long_table_of_floats_is_never_cut_into_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(PlainRows, "cells", lambda _: pytest.fail("it was cut"))
    array = np.random.default_rng(0).normal(size=(100, 3))
    source = Source(tmp_path / "rows.csv")
    np.savetxt(source.path, array, delimiter=",", header="a,b,c")
    assert load([source], MATRIX, ["x"], "input").iterations == [{"x": from_numpy(array.astype("f"))}]
    assert read_dumps(source, source).old["c"] == from_numpy(array[:, 2])
    assert csv_files.read_table(source.path).plain


def test_a_table_beside_a_model_and_its_test_data_is_not_loaded(tmp_path):
    (tmp_path / "test_data_set_0").mkdir()
    np.save(tmp_path / "test_data_set_0/x.npy", X)
    (tmp_path / "classes.csv").write_text("dog\ncat\n")
    with pytest.raises(InputError, match=r"also holds classes\.csv"):
        load([Source(tmp_path)], MATRIX, ["x"], "input")
    (tmp_path / "model.onnx").touch()
    assert load([Source(tmp_path)], MATRIX, ["x"], "input").iterations == [{"x": from_numpy(X)}]
