"""Says what a user's model was run on, and what those inputs did not reach."""

from collections.abc import Iterator, Sequence

from ort_parity.core.observation import Rejection
from ort_parity.core.wording import counted, names
from ort_parity.errors import listing
from ort_parity.judge.exercise import Exercise, Stillness
from ort_parity.judge.explain.input_ranges import describe_input
from ort_parity.judge.findings import InputsUsed, InputUsed
from ort_parity.store.reader import StoredRun

_MOST_INPUTS_SPELT = 6
_END_OF_A_MESSAGE = 160
_STILLNESS: dict[Stillness, str] = {
    "empty": "stayed empty",
    "NaN": "stayed NaN",
    "constant": "stayed constant",
    "zero": "held only zeros",
}


def inputs_used(exercise: Exercise, run: StoredRun, *, with_reach: bool) -> InputsUsed:
    """`with_reach` adds what the inputs did not reach, which is known only where the bindings agree."""
    facts = exercise.facts
    iterations = [each for each in range(len(exercise.feeds)) if each not in exercise.set_aside]
    feeds = [exercise.feeds[iteration] for iteration in (exercise.accepted if with_reach else iterations)]
    inputs = []
    for name in dict.fromkeys(name for feed in feeds for name in feed):
        values = [feed[name] for feed in feeds if name in feed]
        inputs.append(describe_input(name, facts.loaded.get(name, "generated"), values, run.tensors))
    used = InputsUsed(
        text="",
        sets=len(feeds),
        inputs=inputs,
        seed=facts.seed if facts.purposes or facts.seeded_ops else None,
        purposes=list(facts.purposes),
        set_aside={iteration: rejection.message for iteration, rejection in exercise.set_aside.items()},
        seeded_ops=list(facts.seeded_ops),
    )
    if with_reach:
        used.still_outputs = exercise.still_outputs
        used.never_ran = list(_never_ran(exercise))
    used.text = _sentences(used)
    return used


def not_reached(exercise: Exercise) -> Iterator[str]:
    """A phrase for each thing that the check says nothing about, for want of inputs that reach it."""
    yield from still_outputs(exercise)
    never_ran = list(_never_ran(exercise))
    if never_ran:
        yield f"these never ran: {listing(never_ran, limit=4)}"
    if exercise.branches_not_run is None:
        yield (
            "it is not known which branches ran, since the model is over 1 GiB, "
            "loops too long to be profiled, or does not run unoptimised on the CPU"
        )
    if exercise.facts.unused_custom_ops:
        yield f"no output depends on a node of the custom op {listing(exercise.facts.unused_custom_ops)}"
    if exercise.set_aside:
        yield f"every binding rejected {_rejected(exercise, exercise.set_aside)}"
    if exercise.rejected_on_one_word:
        yield (
            f"the one binding that ran it rejected {_rejected(exercise, exercise.rejected_on_one_word)}, "
            "and only another binding can show whether the inputs are to blame"
        )


def still_outputs(exercise: Exercise) -> Iterator[str]:
    """A phrase for each way in which outputs showed nothing."""
    for how, phrase in _STILLNESS.items():
        outputs = [output for output, each in exercise.still_outputs.items() if each == how]
        if outputs:
            yield f"the {'output' if len(outputs) == 1 else 'outputs'} {listing(outputs)} {phrase}"
    if exercise.possible_indices:
        yield f"one set of inputs cannot show that {listing(exercise.possible_indices)} held more than indices of NaNs"


def iteration_named(purposes: Sequence[str], iteration: int) -> str:
    """Such as `iteration 2 (wide values)`."""
    return f"iteration {iteration} ({purposes[iteration]})" if iteration < len(purposes) else f"iteration {iteration}"


def cause_of(rejection: Rejection) -> str:
    """The end of its message, which is where ONNX Runtime gives the cause."""
    message = " ".join(rejection.message.split()).rstrip(".")
    return message if len(message) <= _END_OF_A_MESSAGE else f"... {message[-_END_OF_A_MESSAGE:]}"


def _rejected(exercise: Exercise, rejections: dict[int, Rejection]) -> str:
    iterations = listing((iteration_named(exercise.facts.purposes, each) for each in rejections), limit=3)
    lead = "with" if len(rejections) == 1 else "the first with"
    return f'{iterations}, {lead} "{cause_of(next(iter(rejections.values())))}"'


def _never_ran(exercise: Exercise) -> Iterator[str]:
    # Those with custom ops lead, since a list may be cut short.
    for branch in sorted(exercise.branches_not_run or (), key=lambda branch: not branch.custom_ops):
        yield f"the custom op {names(branch.custom_ops)} in {branch.name}" if branch.custom_ops else branch.name


def _sentences(used: InputsUsed) -> str:
    text = "The model takes no input."
    if used.inputs:
        text = f"{counted(used.sets, 'set')} of inputs. {' '.join(_by_origin(used))}"
    if used.seeded_ops:
        text += f" Random ops ({listing(used.seeded_ops)}) were given one seed in every binding, from seed {used.seed}."
    return text


def _by_origin(used: InputsUsed) -> Iterator[str]:
    by_origin: dict[str, list[InputUsed]] = {}
    for each in used.inputs:
        by_origin.setdefault(each.origin, []).append(each)
    for origin, inputs in by_origin.items():
        if origin == "generated" and used.seed is not None:
            origin = f"generated from seed {used.seed}"
        spelt = "; ".join(f"{each.name} {each.text}" for each in inputs[:_MOST_INPUTS_SPELT])
        if inputs[_MOST_INPUTS_SPELT:]:
            spelt += f"; and {listing(each.name for each in inputs[_MOST_INPUTS_SPELT:])}"
        yield f"{origin[:1].upper()}{origin[1:]}: {spelt}."
