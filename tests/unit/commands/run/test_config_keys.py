"""Which config keys are taken for misspellings. The binaries are made up, in the ways that compilers store strings."""

import pytest

from ort_parity.commands.run.config_keys import key_that_was_meant

WHOLE = [
    "session.disable_prepacking",
    "session.intra_op.allow_spinning",
    "session.intra_op.spin_duration_us",
    "optimization.enable_gelu_approximation",
    "ep.context_enable",
    "ep.cuda.",
    # Only the blocks of a longer key, and then a NUL by chance.
    "session.allow_released_opsets_on",
]
# Of session.inter_op.spin_duration_us, whose last letter would be in the code.
BLOCKS = b"\xffsession.inter_op\xff.spin_duration_u\xff"


@pytest.fixture
def meant(tmp_path):
    def write(name, strings, more=b""):
        (tmp_path / name).write_bytes(b"\0" + "\0".join(strings).encode() + b"\0" + more)
        return tmp_path / name

    def meant(key, newer=(), in_library=()):
        binaries = {"a": write("old.so", WHOLE, BLOCKS), "b": write("new.so", newer)}
        return key_that_was_meant(key, binaries, [write("ops.so", in_library)])

    return meant


@pytest.mark.parametrize(
    ("typed", "right"),
    [
        ("session.disable_prepackin", "session.disable_prepacking"),
        ("session.disable_prepackingg", "session.disable_prepacking"),
        ("ession.disable_prepacking", "session.disable_prepacking"),
        ("session.enable_prepacking", "session.disable_prepacking"),
        ("Session.Disable-Prepacking", "session.disable_prepacking"),
        ("session.intra_op_allow_spinning", "session.intra_op.allow_spinning"),
        ("session.enable_gelu_approximation", "optimization.enable_gelu_approximation"),
        ("ep.context_enabled", "ep.context_enable"),
        ("ep.CUDA.use_tf32", "ep.cuda.use_tf32"),
        ("ep.cdua.use_tf32", "ep.cuda.use_tf32"),
    ],
)
def test_a_misspelt_key_gets_the_right_spelling(meant, typed, right):
    assert meant(typed) == right


@pytest.mark.parametrize(
    "key",
    [
        "session.disable_prepacking",
        "session.inter_op.spin_duration_us",
        "session.allow_released_opsets_only",
        "ep.cuda.anything",
        "ep.cann.device_id",
        "session.my_flag",
        "myop.disable_prepacking",
        "é.ü",
    ],
)
def test_a_real_key_and_one_that_is_like_none_are_let_through(meant, key):
    assert meant(key) is None


def test_a_key_is_real_if_another_release_or_the_users_library_has_it(meant):
    key = "session.disable_prepacking2"
    assert meant(key) == "session.disable_prepacking"
    assert meant(key, newer=[key]) is None
    assert meant(key, in_library=[key]) is None
