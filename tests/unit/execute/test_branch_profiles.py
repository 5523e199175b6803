from ort_parity.core import labels
from ort_parity.execute import profiles


def test_a_profile_that_is_cut_short_does_not_say_that_a_branch_never_ran(tmp_path, monkeypatch):
    def branches_run(*numbers):
        events = [f'\n{{"cat" : "Node","name" :"{labels.branch_marker(number)}_kernel_time"}}' for number in numbers]
        (tmp_path / "profile.json").write_text(f"[{','.join(events)}]")
        return profiles.take_branches_run(tmp_path / "profile.json")

    monkeypatch.setattr(profiles, "_MOST_EVENTS", 4)
    assert (branches_run(2, 0, 2), branches_run(2, 0, 2, 2)) == ((0, 2), None)
