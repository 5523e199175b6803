"""What passes between the controller and a worker arrives whole."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from ort_parity.catalogue.building import inference
from ort_parity.catalogue.families import bundled_checks
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.core import steps
from ort_parity.core.observation import Observation
from ort_parity.core.values.arrays import from_numpy, strings
from ort_parity.core.values.data import NOTHING, Array, Fact, sequence_of
from ort_parity.core.values.element_types import TYPES
from ort_parity.core.values.tensor_store import TensorStore
from ort_parity.execute.protocol import Observed, Reply, Request, StagedStep, encode
from ort_parity.models.carrying import identity
from ort_parity.store.staging import Stager

SHAPES = st.lists(st.integers(0, 3), max_size=4).map(tuple)
# Those that every binding can send.
CARRIED = ["float32", "float64", "float16", "bfloat16", "int8", "int16", "int32", "int64", "uint8"]


@st.composite
def arrays(draw):
    type, shape = draw(st.sampled_from(CARRIED)), draw(SHAPES)
    size = TYPES[type].size_in_bytes(int(np.prod(shape)))
    return Array(type, shape, memoryview(draw(st.binary(min_size=size, max_size=size))))


TEXTS = st.lists(st.text(), max_size=4).map(lambda texts: from_numpy(strings(*texts)))
VALUES = st.recursive(
    arrays() | TEXTS | st.just(NOTHING) | st.text().map(Fact),
    lambda inner: st.lists(inner, max_size=3).map(sequence_of),
)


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
        assert msgspec.json.encode(decoder.decode(encode(Request("", check.steps, check.files))).steps) == bytes(
            check.steps
        )
    assert set(steps.Step.__subclasses__()) == {getattr(each, "__origin__", each) for each in StagedStep.__args__}


@settings(max_examples=25)
@given(value=arrays() | TEXTS)
def test_any_tensor_comes_back_from_every_real_binding(pool, tmp_path_factory, value):
    folder = tmp_path_factory.mktemp("round-trip")
    report, (run,) = run_checks([inference("types/any", identity(value))], [Settings(folder)], pool, Progress())
    assert report.counts == {"match": 1}
    # Equal outputs are stored once, and here they are the input too.
    assert len(list(run.tensors.folder.iterdir())) == 1
