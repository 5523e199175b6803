"""What a check of a user's model records about its inputs and its graph, so that a pass can say what it proved."""

from msgspec import Struct


class Branch(Struct, frozen=True, omit_defaults=True):
    """A subgraph that some inputs do not run: a side of an If, or the body of a Loop."""

    # Such as `the else branch of check_rate`.
    name: str
    # All that are inside it, at any depth.
    custom_ops: tuple[str, ...] = ()
    # The number of the branch that it lies in, if any.
    inside: int | None = None


class ModelFacts(Struct, frozen=True, omit_defaults=True):
    """Run folders store this, so fields can be added but not changed."""

    # By name, for each input that was loaded: a phrase such as `from rows.csv`. The others were generated.
    loaded: dict[str, str] = {}
    # Of the generated inputs and of the random ops.
    seed: int = 0
    # For each iteration with generated inputs: what they are meant to show.
    purposes: tuple[str, ...] = ()
    # By output: the inputs whose values reach it. An output that none reaches is left out.
    reached_by: dict[str, tuple[str, ...]] = {}
    # An observation's `branches_run` has their numbers.
    branches: tuple[Branch, ...] = ()
    # Custom ops whose results reach no output.
    unused_custom_ops: tuple[str, ...] = ()
    # The random ops that were given a seed.
    seeded_ops: tuple[str, ...] = ()
