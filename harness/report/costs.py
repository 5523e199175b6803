"""The table of what a model costs in each binding."""

from collections.abc import Iterator

from ort_parity.core.observation import Costs
from ort_parity.judge.report import Report

_HEADINGS = ["binding", "load ms", "session ms", "p50 ms", "p90 ms", "p99 ms", "runs/s", "soak runs", "leak"]


def cost_rows(report: Report) -> Iterator[tuple[str, list[list[str]]]]:
    """For each benchmark, its title and its rows, headings first."""
    for finding in report.checks:
        rows = [
            [binding, *_cells(observation.costs, finding.leaks.get(binding))]
            for binding, observation in finding.bindings.items()
            if observation.costs
        ]
        if rows:
            yield finding.title, [_HEADINGS, *rows]


def _cells(costs: Costs, leak: int | None) -> list[str]:
    seconds = (costs.load_seconds, costs.session_seconds, costs.latency[50], costs.latency[90], costs.latency[99])
    return [
        *(_three_digits(1000 * time) for time in seconds),
        _three_digits(costs.runs_per_second),
        f"{costs.memory[-1].runs:,}",
        f"{leak:,} bytes a run" if leak else "none",
    ]


def _three_digits(figure: float) -> str:
    # Rounded first, or 1,230 would be printed as 1.23e+03.
    rounded = float(f"{figure:.3g}")
    return f"{rounded:,g}"
