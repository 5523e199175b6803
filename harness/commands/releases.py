"""Tells a user where each release lies in a run folder that holds several."""

from collections.abc import Iterable

from ort_parity.judge.merging import Release


def folders_by_release(releases: Iterable[Release]) -> str:
    """Such as `1.28.0 is in run/merged/1; 1.29.0 is in run/merged/2`."""
    places = []
    for release in releases:
        folders = " and ".join(sorted(str(run.folder) for run in release.runs))
        places.append(f"{release.name} is in {folders}")
    return "; ".join(places)
