"""Which runs `--gather` takes from the folders beside the latest."""

import pytest

from ort_parity.commands.merge import gather_runs, report_runs
from ort_parity.core.check import Terms
from ort_parity.core.expectations import Tolerances
from ort_parity.errors import InputError
from ort_parity.judge.criteria import Demands
from ort_parity.store.reader import open_runs
from support.made_up import ok, run, save


@pytest.fixture
def gather(tmp_path):
    def gather(latest="python", out="report"):
        report = gather_runs(tmp_path / latest, tmp_path / out)
        notes = [note.replace(f"{tmp_path}/", "") for note in report.not_checked if note.startswith("Left out")]
        return report.counts, notes

    return gather


def test_a_sibling_that_shares_a_binding_is_not_dropped(gather, tmp_path):
    save(run({"python": ok(y=1)}), tmp_path / "python")
    save(run({"java": ok(y=1)}), tmp_path / "java")
    save(run({"java": ok(y=1), "dotnet": ok(y=2)}), tmp_path / "java-dotnet")
    assert gather() == ({"differ": 1}, [])


def test_a_run_of_bindings_that_have_all_run_again_is_named(gather, tmp_path):
    save(run({"python": ok(y=2)}), tmp_path / "python")
    save(run({"python": ok(y=1), "java": ok(y=1)}), tmp_path / "python-java")
    assert gather("python-java") == ({"match": 1}, ["Left out python: its bindings have just been run again."])


def test_an_earlier_merge_brings_no_old_run_back(gather, tmp_path):
    save(run({"python": ok(y=1)}), tmp_path / "python")
    java = save(run({"java": ok(y=2)}), tmp_path / "java")
    assert gather(out="first")[0] == {"differ": 1}
    report_runs([save(run({"java": ok(y=1)}), tmp_path / "elsewhere/java")], java, [], Tolerances(), Demands())
    assert gather(out="second") == ({"match": 1}, [])


def test_every_release_of_a_sibling_is_gathered(gather, tmp_path):
    for binding, later in {"python": 1, "java": 2}.items():
        releases = {"1.29.0": 1, "1.32.0": later}
        parts = [
            save(run({binding: ok(y=y)}, version=name), tmp_path / "parts" / binding / name)
            for name, y in releases.items()
        ]
        report_runs(parts, tmp_path / binding, [], Tolerances(), Demands())
    assert gather() == ({"differ": 1, "match": 1}, [])


def test_a_sibling_from_before_a_dependency_was_rebuilt_is_stale(gather, tmp_path):
    save(run({"python": ok(y=1)}, terms=Terms(libraries=("ops", "rebuilt"))), tmp_path / "python")
    save(run({"java": ok(y=1)}, terms=Terms(libraries=("ops", "old"))), tmp_path / "java")
    counts, (note,) = gather()
    assert (counts, note.startswith("Left out java: it is stale")) == ({"recorded": 1}, True)


def test_a_merge_never_replaces_a_part_of_a_run_that_it_merges(tmp_path):
    report_runs([save(run({"java": ok(y=1)}), tmp_path / "a")], tmp_path / "m", [], Tolerances(), Demands())
    with pytest.raises(InputError, match="would be replaced"):
        report_runs([tmp_path / "m"], tmp_path / "m/merged/1", [], Tolerances(), Demands())
    assert len(open_runs(tmp_path / "m")) == 1
