"""Whatever qualifies the answer must show in every format."""

from pathlib import Path

import junitparser
import pytest

from ort_parity.core.check import Terms
from ort_parity.judge.explain.reports import report_of_failure
from ort_parity.report.files import write_reports
from ort_parity.report.terminal import report_text
from support.made_up import atol, everyone, expected, ok, report, run

SOUND = everyone(ok(y=1, z=1))


def renderings(judged, folder):
    write_reports(judged, folder)
    return {path.name: path.read_text() for path in folder.iterdir()} | {"terminal": report_text(judged, Path("run"))}


@pytest.mark.parametrize(
    ("judged", "words"),
    [
        (report(run(SOUND), tolerances=atol(100)), "atol 100"),
        (report(run(SOUND, terms=Terms(tolerances=atol(0.5, "y")))), "atol y:0.5"),
        (report(run(SOUND, expect=expected(y=1, partial=True))), "no expected value for z"),
        (report(run(SOUND), run(everyone(ok(y=2, z=1)), version="1.32.0")), "outputs moved beyond tolerance"),
        (report(run(SOUND), run(everyone(ok(y=2, z=1)), version="1.32.0")), "1.29.0 has 1.0, 1.32.0 has 2.0"),
        (report_of_failure("There is no such model.", 2), "There is no such model."),
    ],
)
def test_every_format_says_it(judged, words, tmp_path):
    texts = renderings(judged, tmp_path)
    assert len(texts) == 5
    assert [name for name, text in texts.items() if words not in text] == []


def test_a_run_that_stopped_is_an_error_to_a_ci_server(tmp_path):
    write_reports(report_of_failure("There is no such model.", 2), tmp_path)
    suites = junitparser.JUnitXml.fromfile(str(tmp_path / "junit.xml"))
    assert (suites.tests, suites.errors) == (1, 1)


def test_a_users_output_name_stays_out_of_the_markdown_heading(tmp_path):
    name = "[a](b): @all"
    judged = report(run(everyone(ok({name: 1})), terms=Terms(tolerances=atol(1, name))))
    assert renderings(judged, tmp_path)["report.md"].startswith(
        "## ort-parity: Parity within the stated tolerance\n\n`"
    )
