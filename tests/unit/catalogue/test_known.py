"""Files of known differences."""

import pytest

from ort_parity.catalogue.known import bundled_differences, read_amendments
from ort_parity.errors import InputError
from support.planted_entry import ENTRY, PLUS_ONE


def test_bundled_entries_never_name_a_users_model():
    patterns = [pattern for entry in bundled_differences() for each in entry.expect for pattern in each.checks]
    families = (
        "register/",
        "ops/",
        "types/",
        "session/",
        "errors/",
        "lifetime/",
        "environment/",
        "options/",
        "memory/",
        "onnx/",
    )
    assert all(pattern.startswith(families) for pattern in patterns)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY.format(entry='version = "1"', expect=PLUS_ONE), r"difference\[0\].*Did you mean 'versions'"),
        (ENTRY.format(entry="", expect='outcome = "crashed"'), r"expect\[0\].outcome.*Did you mean 'crash'"),
        (ENTRY.format(entry="", expect='outcome = "ok"'), "predicts success but no value"),
        (ENTRY.format(entry='versions = "new"', expect=PLUS_ONE), "Write a range"),
        (ENTRY.format(entry="", expect=PLUS_ONE) * 2, "appears twice"),
        ('retire = ["nothing"]', "no known difference"),
        (ENTRY.format(entry="", expect=PLUS_ONE).replace('"java"', '"jav"'), "Did you mean 'java'"),
        (ENTRY.format(entry="", expect=PLUS_ONE).replace('"java"', '"all"'), "mixes two kinds"),
        (ENTRY.format(entry="", expect=PLUS_ONE + '\ndeparts = ["y"]'), "mixes two kinds"),
        ("[[difference]", "not valid TOML"),
    ],
)
def test_mistakes_in_the_file_are_named(tmp_path, text, message):
    (tmp_path / "known.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_amendments([tmp_path / "known.toml"])


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    text = ENTRY.format(entry="", expect=PLUS_ONE)
    (tmp_path / "plain.toml").write_text(text)
    (tmp_path / "notepad.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_amendments([tmp_path / "notepad.toml"]) == read_amendments([tmp_path / "plain.toml"])


def test_a_file_can_retire_an_entry_of_an_earlier_file_or_run(tmp_path):
    (tmp_path / "first.toml").write_text(ENTRY.format(entry="", expect=PLUS_ONE))
    (tmp_path / "second.toml").write_text('retire = ["planted", "stored"]')
    amendments = read_amendments([tmp_path / "first.toml", tmp_path / "second.toml"], ["stored"])
    assert amendments[1].retire == ("planted", "stored")
