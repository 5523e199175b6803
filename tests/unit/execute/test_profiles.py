"""Reading placement out of a profile."""

import pytest

from ort_parity.core.observation import PlacedNode
from ort_parity.errors import MachineError
from ort_parity.execute.profiles import take_profile

EVENT = (
    '{"cat" : "Node","pid" :1,"name" :"first_kernel_time",'
    '"args" : {"op_name" : "Relu","provider" : "CUDAExecutionProvider"}}'
)


def test_a_node_that_ran_twice_is_placed_once(tmp_path):
    (tmp_path / "profile").write_text(f"[\n{EVENT},\n{EVENT}\n]\n")
    assert take_profile(tmp_path / "profile") == (PlacedNode("first", "Relu", "cuda"),)


@pytest.mark.parametrize("written", ["", f"[\n{EVENT},\n"], ids=["nothing", "half"])
def test_a_profile_that_a_full_disk_cut_short_is_no_placement(tmp_path, written):
    (tmp_path / "profile").write_text(written)
    with pytest.raises(MachineError, match="Free some space"):
        take_profile(tmp_path / "profile")
