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
    """A suite for each family. Each carries the report's answer as a property."""
    cases: dict[str, list[Element]] = {}
    for finding in report.checks:
        cases.setdefault(finding.family, []).append(_check_case(finding, report))
    for number, problem in enumerate(_problems(report), 1):
        case = _case("run", f"incomplete {number}", 0)
        SubElement(case, "error", message=printable(problem))
        cases.setdefault("run", []).append(case)
    root = Element("testsuites", name="ort-parity")
    root.extend([_suite(family, family_cases, report.answer) for family, family_cases in cases.items()])
    for name in ("tests", "failures", "errors"):
        root.set(name, str(sum(int(suite.attrib[name]) for suite in root)))
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _problems(report: Report) -> list[str]:
    problems = [*report.gaps, *(fault.message for fault in report.exit_faults)]
    has_failure = any(verdict in report.counts for verdict in FAILING)
    if report.exit_status and not problems and not has_failure:
        # A server that sees only skipped tests would call that a pass.
        return [report.answer]
    return problems


def _suite(family: str, cases: list[Element], answer: str) -> Element:
    suite = Element("testsuite", name=printable(family))
    SubElement(SubElement(suite, "properties"), "property", name="answer", value=printable(answer))
    suite.extend(cases)
    for name, path in _TALLIES.items():
        suite.set(name, str(len(suite.findall(path))))
    suite.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")
    return suite


def _case(family: str, name: str, seconds: float) -> Element:
    classname = printable(f"ort-parity.{family.replace('/', '')}")
    return Element("testcase", classname=classname, name=printable(name), time=f"{seconds:.3f}")


def _check_case(finding: Finding, report: Report) -> Element:
    seconds = max((observation.seconds for observation in finding.bindings.values()), default=0)
    case = _case(finding.family, finding.title, seconds)
    output = [move.description for move in report.moves if move.id == finding.id]
    if finding.verdict in FAILING:
        failure = SubElement(case, "failure", type=finding.verdict, message=printable(finding.summary))
        failure.text = printable("\n".join(filter(None, (finding.summary, finding.explanation, finding.command))))
        output += [f"--- {binding}\n{seen.log}" for binding, seen in finding.bindings.items() if seen.log]
    elif finding.verdict in ("not-run", "recorded"):
        SubElement(case, "skipped", message=printable(f"{finding.verdict}: {finding.summary}"))
    elif finding.verdict == "known" or finding.not_compared:
        output.append(f"{finding.verdict}: {finding.summary}")
    if finding.inputs:
        output.append(finding.inputs.text)
    if output:
        SubElement(case, "system-out").text = printable("\n".join(output))
    return case
