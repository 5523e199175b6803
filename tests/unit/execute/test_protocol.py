"""What passes between the controller and a worker arrives whole."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from ort_parity.catalogue.families import bundled_checks
from ort_parity.core import steps
from ort_parity.core.observation import Observation
from ort_parity.core.values.tensor_store import TensorStore
from ort_parity.execute.protocol import Observed, Reply, Request, StagedStep, encode
from ort_parity.store.staging import Stager
from support.value_strategies import VALUES


@settings(max_examples=15)
@given(st.dictionaries(st.text(), VALUES, max_size=3), st.text())
def test_any_values_and_text_survive_the_store_and_one_line(values, message):
    with tempfile.TemporaryDirectory() as folder:
        store = TensorStore(Path(folder))
        store.folder.mkdir()
        line = encode(
            Observed(
                Observation("error", {name: store.put(value) for name, value in values.items()}, "run", message=message)
            )
        )
        assert line.index(b"\n") == len(line) - 1
        seen = msgspec.json.decode(line, type=Reply).observation
        assert ({name: store.get(value) for name, value in seen.values.items()}, seen.message) == (values, message)


def test_every_bundled_step_reaches_a_worker_as_it_was_staged(tmp_path):
    TensorStore(tmp_path).folder.mkdir()
    stager, decoder = Stager(tmp_path, None), msgspec.json.Decoder(Request[Sequence[StagedStep]])
    for check in map(stager.stage, bundled_checks(["cpu", "cuda", "tensorrt"])):
        assert msgspec.json.encode(decoder.decode(encode(Request("", check.steps, check.files, ""))).steps) == bytes(
            check.steps
        )
    assert set(steps.Step.__subclasses__()) == {getattr(each, "__origin__", each) for each in StagedStep.__args__}
