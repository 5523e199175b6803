"""The table of what a model costs in each binding."""

from collections.abc import Iterator

from ort_parity.judge.report import Report

_HEADINGS = ["binding", "load ms", "session ms", "p50 ms", "p90 ms", "p99 ms", "runs/s", "soak runs", "leak"]


def cost_rows(report: Report) -> Iterator[tuple[str, list[list[str]]]]:
    """For each benchmark, its title and its rows, headings first."""
    for finding in report.checks:
        rows = [_HEADINGS]
        for binding, result in finding.bindings.items():
            if costs := result.costs:
                times = (costs.load_seconds, costs.session_seconds, *(costs.latency[share] for share in (50, 90, 99)))
                leak = f"{finding.leaks[binding]:,} bytes a run" if binding in finding.leaks else "none"
                figures = [
                    f"{float(f'{figure:.3g}'):,g}"
                    for figure in (*(1000 * time for time in times), costs.runs_per_second)
                ]
                rows.append([binding, *figures, f"{costs.memory[-1].runs:,}", leak])
        if len(rows) > 1:
            yield finding.title, rows
