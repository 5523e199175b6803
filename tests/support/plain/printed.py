"""Reads what a plain program printed, and says how that differs from a worker's observation."""

import hashlib
import json
import re

from ort_parity.commands.repro.plain_steps import plain_steps
from ort_parity.core import steps
from ort_parity.core.option_text import canonical, parse_options, refuses_option
from ort_parity.core.platforms import STUB_MESSAGE
from ort_parity.core.status_codes import status_named
from ort_parity.core.values.arrays import to_numpy
from ort_parity.core.values.data import Fact
from ort_parity.core.values.element_types import BY_ONNX_NAME, TYPES
from ort_parity.core.values.tensor_store import Tensor
from ort_parity.providers.registry import PROVIDERS

STAGE = re.compile(r"^-- (\w+)$", re.MULTILINE)
LAST_WORDS = re.compile(r"^(error|unsupported) at (\w+): (.*)$", re.MULTILINE)
ERROR = re.compile(r"status (\w+), (.*)", re.DOTALL)
FIRST_ELEMENTS = re.compile(r" \(.*\)(?= sha256 \w{64}$)")
METADATA = ("producer", "graph_name", "domain", "description", "graph_description", "version")
# A program's files lie elsewhere than a worker's.
FOLDERS = re.compile(r"""[^\s"'(]*/""")


def disagreements(ending, observation, run, id, binding):
    """Each way in which the program ended otherwise than the worker did, as (what, the program's, the worker's)."""
    own_steps = [step for step in plain_steps(run.checks[id]) if steps.is_taken_by(step, binding)]
    program = Printed(ending, own_steps)
    pairs = {
        "outcome": (program.outcome, observation.outcome),
        "stage": (program.stage, observation.stage),
        "status": (program.code, observation.code),
    }
    if observation.outcome == "error" and _gist(observation.message) not in _gist(program.message):
        pairs["message"] = (program.message, observation.message)
    # A worker that crashes reports no values.
    if observation.outcome != "crash":
        stored = {}
        for name, value in observation.values.items():
            stored |= _lines_of(name, value, run.tensors, program.values)
        # A worker records all of a run's outputs or none, where a program prints those before the one that fails.
        names = stored.keys() | program.values.keys() if observation.outcome == "ok" else stored
        pairs |= {f"value {name}": (program.values.get(name), stored.get(name)) for name in names}
    return [(what, ours, theirs) for what, (ours, theirs) in pairs.items() if ours != theirs]


class Printed:
    """How a program ended. Each of its values is a line's text, or a Fact where a worker would record one."""

    def __init__(self, ending, own_steps):
        self.outcome, self.stage, self.code, self.message = "ok", None, None, ""
        last_words = LAST_WORDS.search(ending.printed)
        if ending.crashed:
            self.outcome, self.stage = "crash", STAGE.findall(ending.printed)[-1]
        elif last_words and last_words[1] == "error":
            self._fail(last_words[2], last_words[3])
        elif last_words:
            self.outcome, self.stage = "unsupported", last_words[2]
        lines = [line.split(" = ", 1) for line in ending.printed.split("\n") if not LAST_WORDS.match(line)]
        self.values = {line[0]: FIRST_ELEMENTS.sub("", line[1]) for line in lines if len(line) == 2}
        for step in own_steps:
            self._read_facts(step)
        self._take_numbered("node")

    def _fail(self, stage, error):
        status, self.message = ERROR.fullmatch(error).groups()
        self.outcome, self.stage, self.code = "error", stage, _status(status)

    def _read_facts(self, step):
        values = self.values
        match step:
            case steps.Attempt() if step.name in values:
                error = ERROR.search(values[step.name])
                values[step.name] = Fact(_status(error[1]) or "error" if error else values[step.name])
            case steps.TryProvider() if step.name in values:
                self._read_provider_attempt(step)
            case steps.ReadOptions():
                options = parse_options(values.pop(f"options[{step.provider}]", ""))
                values |= {key: Fact(canonical(options[key])) for key in step.keys if key in options and not step.aside}
            case steps.Describe(what="signature"):
                for title in ("inputs", "outputs"):
                    values[title] = Fact([_declared(text) for text in self._take_numbered(title).values()])
            case steps.Describe(what="metadata"):
                values |= {name: Fact(json.loads(values[name])) for name in METADATA if name in values}
                values["custom"] = Fact({key: json.loads(text) for key, text in self._take_numbered("custom").items()})
            case steps.Describe(what="available-providers"):
                names = [name.removesuffix("ExecutionProvider").lower() for name in values["providers"].split(", ")]
                values["providers"] = Fact(sorted(name for name in names if name in PROVIDERS))
            case steps.Describe(what="executed-ops"):
                values["executed ops"] = Fact(sorted(text.split()[0] for text in self._take_numbered("node").values()))

    def _read_provider_attempt(self, step):
        text = self.values.pop(step.name)
        keys = [key for update in step.adding.updates for key in update]
        if STUB_MESSAGE in text and "cudaSetDevice" in text:
            self.values[step.name] = Fact("accepted")
        elif refuses_option(text, keys):
            self.values[step.name] = Fact("refused")
        else:
            self._fail("open", text.removeprefix("failed: "))

    def _take_numbered(self, title):
        """Takes out the values named `title[KEY]`, and returns them by key."""
        names = [name for name in self.values if name.startswith(f"{title}[")]
        return {name[len(title) + 1 : -1]: self.values.pop(name) for name in names}


def _status(spelling):
    return None if spelling in ("none", "ORT_JAVA_UNKNOWN") else status_named(spelling.removeprefix("ORT_"))


def _gist(message):
    return " ".join(FOLDERS.sub("", message).split())


def _declared(text):
    """`x: seq(tensor(float))` in a worker's notation, which is `x: sequence(float32[...])`."""

    def tensor(found):
        shape = "..." if found[2] is None else found[2].replace(" ", "")
        return f"{BY_ONNX_NAME[found[1]].name}[{shape}]"

    text = re.sub(r"tensor\((\w+)\)(?: \[(.*)\])?", tensor, text)
    return re.sub(r"map\((\w+),", r"map(\1, ", text).replace("seq(", "sequence(")


def _lines_of(name, value, tensors, printed):
    """What a program should print for a stored value, by the name on each line."""
    if isinstance(value, Fact):
        return {name: value}
    if isinstance(value, Tensor):
        digest = hashlib.sha256(tensors.array(value).data).hexdigest()
        return {name: f"{TYPES[value.type].onnx_name}{list(value.shape)} sha256 {digest}"}
    parts = dict(value.parts)
    if value.kind == "none":
        return {name: "none"}
    if value.kind == "map":
        return _lines_of_map(name, *(to_numpy(tensors.array(parts[part])) for part in ("keys", "values")), printed)
    if value.kind == "sequence":
        lines, pattern = {name: f"sequence of {len(parts)}"}, "{}[{}]"
    else:
        lines, pattern = {name: f"sparse {parts.pop('shape').value}"}, "{}.{}"
    for key, part in parts.items():
        lines |= _lines_of(pattern.format(name, key), part, tensors, printed)
    return lines


def _lines_of_map(name, keys, items, printed):
    """Each language spells a number in its own way, so any spelling of the same number will do."""
    lines = {name: f"map of {len(keys)}"}
    for key, item in zip(keys, items, strict=True):
        text = printed.get(f"{name}[{key}]")
        is_same = text is not None and items.dtype.type(text) == item
        lines[f"{name}[{key}]"] = text if is_same else str(item)
    return lines
