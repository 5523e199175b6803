"""What the API does with no binding started: its folders, its closing, and its refusals."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ort_parity import InputError, Parity, WorkerExitError
from ort_parity.commands.folders import numbered_folder
from ort_parity.execute.pool import WorkerPool


def test_no_two_calls_get_one_folder(tmp_path):
    def use_a_folder(_):
        with numbered_folder(tmp_path) as folder:
            (folder / "run.json").touch(exist_ok=False)
        return int(folder.name)

    (tmp_path / "7").mkdir()
    with ThreadPoolExecutor(8) as threads:
        assert sorted(threads.map(use_a_folder, range(40))) == list(range(8, 48))


def test_a_refused_call_leaves_no_folder(tmp_path):
    with Parity(out=tmp_path) as parity:
        for model in (None, 3, "a\0b", "nowhere.onnx"):
            with pytest.raises(InputError):
                parity.check(model)
        with pytest.raises(InputError, match="Did you mean 'libraries'"):
            parity.check("m.onnx", library="a.so")
    with pytest.raises(InputError, match="closed"):
        parity.run()
    assert not list(tmp_path.iterdir())


def test_a_fault_at_exit_is_raised_but_hides_no_other_exception(monkeypatch):
    monkeypatch.setattr(WorkerPool, "finish", lambda pool: ["java crashed at exit"])
    with pytest.raises(WorkerExitError, match="java crashed at exit"), Parity() as parity:
        pass
    parity.close()
    with pytest.raises(KeyError) as raised, Parity():
        raise KeyError
    assert "java crashed at exit" in raised.value.__notes__[0]
