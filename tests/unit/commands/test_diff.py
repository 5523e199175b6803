"""`diff` of two files, as the command line gives them."""

from functools import partial

import numpy as np
import pytest

from support.in_process import call_main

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
