"""`diff` of two files, as the command line gives them."""

from functools import partial
from itertools import product

import numpy as np
import pytest

from ort_parity.core.values.arrays import dtype_of, from_numpy
from ort_parity.core.values.data import NOTHING, map_of, sequence_of
from ort_parity.suites.tensor_files.saving import save_outputs
from support.in_process import call_main
from support.releases import write_two_releases

IMAGE = np.random.default_rng(1).random((1, 3, 8, 10), np.float32)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return partial(call_main, capsys)


def test_diff_names_the_pattern_of_two_dumps(cli, tmp_path):
    np.save(tmp_path / "python.npy", IMAGE)
    (tmp_path / "java.bin").write_bytes(IMAGE.astype(">f4").tobytes())
    result = cli("diff", "python.npy", "java.bin:float32[1,3,8,10]")
    assert (result.status, "[byte-swapped] differs in 240 of 240 elements" in result.stdout) == (1, True)
    assert cli("diff", "python.npy", "java.bin:float32[1,3,8,10]:big").status == 0
    (tmp_path / "text.json").write_text(str(IMAGE.tolist()))
    assert cli("diff", "text.json", "python.npy").status == 0
    np.savez(tmp_path / "a.npz", x=IMAGE, y=IMAGE)
    np.savez(tmp_path / "b.npz", x=IMAGE + np.float32(1e-3))
    assert "y is missing" in cli("diff", "a.npz", "b.npz").stdout
    assert cli("diff", "python.npy", "b.npz", "--atol", "0.002").status == 0
    cli("diff", "python.npy", "nowhere.npy").assert_refused(2, "nowhere.npy")
    cli("diff", "python.npy", "python.npy", "--known", "known.toml").assert_refused(2, "Leave out --known")


@pytest.mark.parametrize("name", ["output.bin", "deeper/output.csv"])
def test_a_dump_with_no_layout_is_compared_as_bytes(cli, tmp_path, name):
    for folder, content in {"a": b"1", "b": b"1", "c": b"9"}.items():
        (tmp_path / folder / "deeper").mkdir(parents=True)
        np.save(tmp_path / folder / "input.npy", IMAGE)
        (tmp_path / folder / name).write_bytes(content)
    assert cli("diff", "a", "b").stdout == "The same: 2 values.\n"
    result = cli("diff", "a", "c")
    assert (result.status, "the bytes of output." in result.stdout) == (1, True)


def test_lone_values_with_different_names_are_not_the_same(cli, tmp_path):
    for name in ("a", "other"):
        np.savez(tmp_path / f"{name}.npz", **{name: IMAGE})
        (tmp_path / name).mkdir()
        np.save(tmp_path / name / f"{name}.npy", IMAGE)
    for old, new in product(("a.npz", "a"), ("other.npz", "other")):
        result = cli("diff", old, new)
        assert (result.status, "a is missing" in result.stdout, "2 of 2 values" in result.stdout) == (1, True, True)
    for old, new in (
        ("a/a.npy", "other.npz"),
        ("a/a.npy", "other/other.npy"),
        ("a.npz", "a:other.npz"),
        ("a", "a.npz"),
    ):
        assert cli("diff", old, new).stdout == "The same: 1 value.\n"


def scores(number):
    return map_of(from_numpy(np.int64([0, 1])), from_numpy(np.float32([np.nan, number])))


@pytest.mark.parametrize("suffix", [".json", ""])
@pytest.mark.parametrize(
    "make",
    [
        scores,
        lambda number: sequence_of([scores(0), scores(number)]),
        lambda number: sequence_of([scores(0)] * (number - 1)),
        lambda number: sequence_of([from_numpy(np.ones(1)), from_numpy(np.full(2, number))]),
        lambda number: NOTHING if number == 1 else from_numpy(IMAGE),
        lambda number: from_numpy(np.array(["a" + "\0" * number], object)),
        lambda number: from_numpy(np.array([number], dtype_of("bfloat16"))),
        lambda number: sequence_of([from_numpy(np.array([number], dtype_of("float8_e5m2")))]),
    ],
)
def test_diff_reads_whatever_is_saved(cli, tmp_path, make, suffix):
    for name, number in {"a": 1, "b": 1, "c": 2}.items():
        outputs = [{"label": from_numpy(np.int64([1])), "y": make(number)}] * 2
        save_outputs(tmp_path / f"{name}{suffix}", {"python": outputs, "java": outputs})
    assert cli("diff", f"a{suffix}", f"b{suffix}").stdout == "The same: 4 values.\n"
    result = cli("diff", f"a{suffix}", f"c{suffix}")
    assert (result.status, result.stdout.splitlines()[-1]) == (1, "Not the same: 2 of 4 values.")


def test_a_side_that_is_no_run_is_called_what_it_is(cli, tmp_path):
    for folder in ("g/java", "g/report", "calls/1", "calls/2"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "run.json").touch()
    np.save(tmp_path / "x.npy", IMAGE)
    cli("diff", "g/java", "typo").assert_refused(2, "There is no file or folder typo")
    cli("diff", "typo", "g/java").assert_refused(2, "There is no file or folder typo")
    cli("diff", "g/java", "x.npy").assert_refused(2, "x.npy is not a run folder")
    cli("diff", "g", "g").assert_refused(2, "Name g/report,")
    cli("diff", "g/java", "calls").assert_refused(2, "calls/1")


def test_a_run_of_two_releases_says_where_each_is(cli, tmp_path):
    write_two_releases(tmp_path / "s")
    cli("diff", "s", "s").assert_refused(2, "1.28.0 is in s/merged/1; 1.29.0 is in s/merged/2")
    assert cli("diff", "s/merged/1", "s/merged/2").status == 0


def test_two_models_get_the_commands_that_compare_them(cli):
    result = cli("diff", "v1.onnx", "v 2.onnx")
    assert result.status == 2
    assert result.stderr.split("`")[1::2] == [
        "ort-parity check v1.onnx --out old",
        "ort-parity check 'v 2.onnx' --load-inputs old --out new",
        "ort-parity diff old new",
    ]
    assert "Run `ort-parity check v2.onnx --load-inputs first --out new`" in cli("diff", "first", "v2.onnx").stderr
