"""Every format of the report. Users' text must stay text in each."""

import json
import os
import shutil

import jsonschema
import junitparser
import msgspec
import numpy as np
import pytest
from markdown_it import MarkdownIt

from ort_parity.catalogue.building import inference
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core.graph import Node, case
from ort_parity.judge.report import Move
from ort_parity.models import failing
from ort_parity.report.files import write_reports
from ort_parity.report.terminal import report_text
from support import ROOT, fault_case, register_step, save, unary_case

HOSTILE = (
    "</script><img src=x onerror=alert(1)> `[a](b)` | @all \x1b[2J\u202e]]> [bold]\n# $answer <!-- report.json -->"
)
SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())


@pytest.fixture(scope="module")
def rendered(pool, faults, op_library, tmp_path_factory):
    folder, x = tmp_path_factory.mktemp("report"), np.ones((4, 6), np.float32)
    planted = Node("Fault", ["x"], [HOSTILE], {"fault": "plus-one", "in": "java"}, "test.faults")
    checks = [
        inference("ops/agrees", unary_case()),
        inference(f"ops/{HOSTILE}", case(planted, {"x": x}, {HOSTILE: x}), register_step(faults)),
        inference("errors/hostile-message", failing.return_status(1, HOSTILE)),
        inference("types/uint16/round-trip", unary_case("Identity", "uint16")),
        inference("ops/crashes", fault_case("crash", "java"), register_step(faults)),
    ]
    return folder, run_checks(checks, [Settings(folder, command=["ort-parity", "run"])], pool, Progress()).report


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = next(filter(None, map(shutil.which, ("google-chrome", "chromium", "chromium-browser"))), None)
    if not program and not os.environ.get("CI"):
        pytest.skip("there is no Chromium or Chrome on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a report. Any script error, dialog or further request fails the test."""
    page, trouble = browser.new_page(), []
    for event in ("pageerror", "dialog", "console"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request))

    def visit(folder):
        page.goto((folder / "report.html").as_uri())
        return page

    yield visit
    page.close()
    assert trouble == []


def test_json_fits_its_published_schema(rendered):
    report = json.loads((rendered[0] / "report.json").read_text())
    jsonschema.validate(report, SCHEMA)
    report["checks"][0]["verdict"] = "fine"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(report, SCHEMA)


def test_the_terminal_gets_no_control_character(rendered):
    text = report_text(rendered[1], rendered[0])
    assert "\\x1b[2J\\u202e]]> [bold]" in text
    assert all(character.isprintable() or character == "\n" for character in text)


def test_markdown_has_no_markup_but_its_own(rendered):
    tokens = MarkdownIt("commonmark").enable("table").parse((rendered[0] / "report.md").read_text())
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert {child.type for child in inline if "@all" in child.content} == {"code_inline"}
    assert not any("onerror" in token.content for token in tokens if token.type == "html_block")


def test_junit_has_a_case_for_each_check(rendered):
    suites = junitparser.JUnitXml.fromfile(str(rendered[0] / "junit.xml"))
    cases = [each for suite in suites for each in suite]
    assert (suites.tests, suites.failures, len(cases), sum(each.is_passed for each in cases)) == (5, 3, 5, 2)
    assert any("onerror=alert(1)" in each.name for each in cases)


def test_the_page_leads_with_the_answer_and_opens_the_first_failure(visit, rendered):
    page = visit(rendered[0])
    assert page.inner_text("h1") == rendered[1].answer
    assert page.inner_text("#caveats") == "Nothing that was asked for is missing."
    verdicts = page.locator("#matrix .row td:last-child").all_inner_texts()
    assert [each.split()[-1] for each in verdicts] == ["differ", "differ", "wrong", "known", "match"]
    details = page.inner_text(".details")
    assert "<img src=x onerror=alert(1)>" in details
    assert "[0, 0] first\t1.0\t2.0\t1.0\t1.0" in details
    assert "ort-parity run -k" in details
    assert (page.locator(".details svg .error").count(), page.locator("img").count()) == (1, 0)
    assert "libonnxruntime.so" in page.inner_text("#loaded")


def test_the_page_works_by_keyboard(visit, rendered):
    page = visit(rendered[0])
    page.keyboard.press("Tab")
    page.keyboard.type("CRASHES")
    assert page.locator("#matrix .row").count() == 1
    for _ in range(len(rendered[1].counts) + 1):
        page.keyboard.press("Tab")
    assert page.locator("#matrix .details").count() == 0
    page.keyboard.press("Enter")
    while page.evaluate("document.activeElement.tagName") not in ("SUMMARY", "BODY"):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    assert "SIGSEGV" in page.inner_text(".details details pre")
    page.fill("#search", "")
    page.uncheck("#show-differ")
    assert page.locator("#matrix .row").count() == 3


def test_the_page_follows_the_colour_scheme(visit, rendered):
    page, backgrounds = visit(rendered[0]), set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_a_long_cell_breaks_no_word_in_the_others(visit, rendered, tmp_path):
    move = Move("model/mini/cpu", ("1.29.0", "1.32.0"), False, "y differs in many elements, " * 40)
    write_reports(msgspec.structs.replace(rendered[1], moves=[move]), tmp_path)
    count_lines = """cells => cells.map((cell) => {
        const range = document.createRange();
        range.selectNodeContents(cell);
        return range.getClientRects().length;
    })"""
    page = visit(tmp_path)
    assert page.locator("#moves td:not(:last-child)").evaluate_all(count_lines) == [1, 1, 1]
    assert page.locator("#loaded td:nth-child(2)").evaluate_all(count_lines) == [1, 1, 1]


def test_ten_thousand_checks(visit, rendered, tmp_path):
    report = rendered[1]
    checks = [msgspec.structs.replace(report.checks[number % 2], id=f"many/{number}.") for number in range(10_000)]
    write_reports(msgspec.structs.replace(report, checks=checks), tmp_path)
    assert len((tmp_path / "report.md").read_bytes()) < 65_536
    page = visit(tmp_path)
    assert page.inner_text("[role=status]") == "200 of 10000 shown"
    page.click(".more")
    page.fill("#search", "many/9998.")
    assert page.inner_text("#matrix .row button") == "many/9998."


def test_the_option_table(visit, cli, gpu_packages):
    result = cli("run", "-p", "tensorrt", "--no-device", "-k", "trt_fp16_enable")
    jsonschema.validate(result.report, SCHEMA)
    assert "trt_fp16_enable\t1\t✗ no\t-\t-\t✓ yes\tnone: only an echo" in visit(result.folder).inner_text("#options")


def test_the_plots_of_a_benchmark(visit, cli, bindings, tmp_path):
    result = cli("bench", save(unary_case(), tmp_path / "m.onnx"), "--seconds", "0.2")
    assert result.status == 0, result.stdout
    jsonschema.validate(result.report, SCHEMA)
    page = visit(result.folder)
    assert page.locator("figure svg").count() == 3
    assert "NaN" not in page.inner_html("main")
