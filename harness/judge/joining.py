"""Decides which check of an old run goes with which check of a new one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ort_parity.store.reader import StoredRun
from ort_parity.store.records import StoredCheck


class ModelId(NamedTuple):
    """The parts of the id of a check on a user's model, such as `model/resnet/cpu/bench`."""

    name: str
    # All that follows the name, as in `cpu/bench`.
    rest: str


class Renaming(NamedTuple):
    """The names of the only model of each run, where they differ."""

    old: str
    new: str

    def old_id(self, new_id: str) -> str:
        """The id that a check of the new run would have in the old."""
        return new_id.replace(f"model/{self.new}/", f"model/{self.old}/", 1)


def model_id(check: StoredCheck) -> ModelId | None:
    """None for a check that is not of a user's model."""
    # A name may have slashes of its own, so the id is read from its end.
    parts = re.fullmatch(rf"model/(.+)/({re.escape(check.terms.provider)}(?:/bench|/options)?)", check.id, re.DOTALL)
    return ModelId(*parts.groups()) if parts else None


def renaming_between(old_runs: Sequence[StoredRun], new_runs: Sequence[StoredRun]) -> Renaming | None:
    """None where the checks are joined on their ids as they are."""
    old, new = _only_model(old_runs), _only_model(new_runs)
    if old and new and old != new:
        return Renaming(old, new)
    return None


def _only_model(runs: Sequence[StoredRun]) -> str | None:
    # A shard with one model is still part of a suite with others.
    if any(run.header.shard for run in runs):
        return None
    ids = [model_id(check) for run in runs for check in run.checks.values()]
    names = {id.name if id else None for id in ids}
    return names.pop() if len(names) == 1 else None
