"""Any tensor passes through each real binding unchanged."""

from hypothesis import given, settings

from ort_parity.catalogue.building import inference
from ort_parity.commands.progress import Progress
from ort_parity.commands.run.running import run_checks
from ort_parity.commands.settings import Settings
from ort_parity.models.carrying import identity
from support.value_strategies import TEXTS, arrays


@settings(max_examples=25)
@given(value=arrays() | TEXTS)
def test_any_tensor_comes_back_from_every_real_binding(pool, tmp_path_factory, value):
    folder = tmp_path_factory.mktemp("round-trip")
    report, (run,) = run_checks([inference("types/any", identity(value))], [Settings(folder)], pool, Progress())
    assert report.counts == {"match": 1}
    # Equal outputs are stored once, and here they are the input too.
    assert len(list(run.tensors.folder.iterdir())) == 1
