"""junit.xml: a test case for each check, and one for each thing that is missing."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ort_parity.judge.findings import FAILING, Finding
from ort_parity.judge.report import Report
from ort_parity.report.text import printable

_TALLIES = {
    "tests": "testcase",
    "failures": "testcase/failure",
    "errors": "testcase/error",
    "skipped": "testcase/skipped",
}


def render_junit(report: Report) -> bytes:
    root = Element("testsuites", name="ort-parity")
    suites: dict[str, Element] = {}

    def add_case(family: str, name: str, seconds: float = 0) -> Element:
        if family not in suites:
            suites[family] = SubElement(root, "testsuite", name=printable(family))
        classname = printable(f"ort-parity.{family.replace('/', '')}")
        return SubElement(suites[family], "testcase", classname=classname, name=printable(name), time=f"{seconds:.3f}")

    for finding in report.checks:
        _fill(
            add_case(
                finding.family, finding.title, max((each.seconds for each in finding.bindings.values()), default=0)
            ),
            finding,
        )
    problems = [*report.gaps, *(fault.message for fault in report.exit_faults)]
    # A server that sees only skipped tests would call that a pass.
    if report.exit_status and not problems and not report.counts.keys() & set(FAILING):
        problems = [report.answer]
    for number, problem in enumerate(problems, 1):
        SubElement(add_case("run", f"incomplete {number}"), "error", message=printable(problem))
    for suite in suites.values():
        suite.attrib |= {name: str(len(suite.findall(path))) for name, path in _TALLIES.items()}
        suite.set("time", f"{sum(float(case.attrib['time']) for case in suite):.3f}")
    root.attrib |= {
        name: str(sum(int(suite.attrib[name]) for suite in root)) for name in ("tests", "failures", "errors")
    }
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _fill(case: Element, finding: Finding) -> None:
    if finding.verdict in FAILING:
        failure = SubElement(case, "failure", type=finding.verdict, message=printable(finding.summary))
        failure.text = printable("\n".join(filter(None, (finding.summary, finding.explanation, finding.command))))
        if logs := "".join(f"--- {name}\n{result.log}\n" for name, result in finding.bindings.items() if result.log):
            SubElement(case, "system-out").text = printable(logs)
    elif finding.verdict in ("not-run", "recorded"):
        SubElement(case, "skipped", message=printable(f"{finding.verdict}: {finding.summary}"))
    elif finding.verdict == "known":
        SubElement(case, "system-out").text = printable(f"known: {finding.summary}")
