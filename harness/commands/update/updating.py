"""After the run: writes each model's files, and names them in the suite."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, NamedTuple

from ort_parity.commands.update.agreement import agreement_on, source_check_id
from ort_parity.commands.update.destinations import Destinations
from ort_parity.commands.update.model_changes import Changes, ModelChanges
from ort_parity.errors import reading, writing
from ort_parity.host.files import atomic_write, folder_lock, partial_path
from ort_parity.judge.compare.values import Comparator
from ort_parity.judge.criteria import Criteria
from ort_parity.judge.verdicts import JudgedRelease, judge_releases
from ort_parity.store.reader import StoredRun
from ort_parity.suites.spec import ModelOnProviders
from ort_parity.suites.suite_editing import with_list_changed
from ort_parity.suites.suite_file import read_suite


class Update(NamedTuple):
    """What became of one model's expected outputs."""

    name: str
    # `skipped` is for a model whose outputs come from a check in another shard, or one that -k left out.
    outcome: Literal["written", "unchanged", "skipped", "refused"]
    text: str

    def __str__(self) -> str:
        return f"{self.name}: {self.text}"


def update_suite(suite: Path, models: Sequence[ModelOnProviders], runs: Sequence[StoredRun]) -> Iterator[Update]:
    """Updates each model that the runs have, in turn."""
    releases = judge_releases(runs, Criteria(), Comparator())
    # In the suite's order, since its first release is the one that the outputs are taken from.
    releases.sort(key=lambda judged: min(map(runs.index, judged.release.runs)))
    # Other shards may be updating the same suite.
    with folder_lock(Path(os.path.realpath(suite)).parent, wait=True):
        # Read again, so that nothing that was written to it during the run is lost.
        models_now = read_suite(suite, is_updating=True).models
        for model in models:
            if any(model.spec.check_id(provider) in releases[0].checks for provider in model.providers):
                yield _update_model(suite, model, models_now, releases)


def _update_model(
    suite: Path, model: ModelOnProviders, models_now: Sequence[ModelOnProviders], releases: Sequence[JudgedRelease]
) -> Update:
    name = model.spec.name or model.spec.path.stem
    if source_check_id(model) not in releases[0].checks:
        return Update(name, "skipped", f"Left to the run that has {source_check_id(model)}.")
    position = next((index for index, each in enumerate(models_now) if each.spec == model.spec), None)
    if position is None:
        return Update(name, "refused", "Not written, since its keys in the suite changed during the run.")
    agreement = agreement_on(model, releases)
    if isinstance(agreement, str):
        return Update(name, "refused", f"Not written, since {agreement}.")
    changes = ModelChanges(model, agreement, Destinations(suite, models_now, models_now[position].spec)).work_out()
    if not changes.files and not changes.lists:
        return Update(name, "unchanged", "Unchanged.")
    edited = {Path(os.path.realpath(suite)): _edited(suite, position, changes)} if changes.lists else {}
    _write_together({**changes.files, **edited})
    return Update(name, "written", " ".join(changes.sentences) or "Changed its keys in the suite.")


def _edited(suite: Path, position: int, changes: Changes) -> bytes:
    with reading("suite", suite):
        text = suite.read_bytes().decode()
    for option, staying, added in changes.lists:
        spelt = added.relative_to(suite.parent).as_posix() if added else None
        text = with_list_changed(text, position, option, staying, spelt)
    return text.encode()


def _write_together(contents: Mapping[Path, bytes]) -> None:
    """Every file is whole on disk before any takes its place, and they then do so in the order given."""
    with ExitStack() as stack:
        for path, content in reversed(list(contents.items())):
            with writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                file = stack.enter_context(atomic_write(path))
                file.write(content)
                file.flush()
                if path.exists():
                    shutil.copymode(path, partial_path(str(path)))
