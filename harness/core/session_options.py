"""The session settings that have a setter of their own. Any other key is a config entry."""

from typing import NamedTuple


class Setting(NamedTuple):
    """What a setting's value may be: any of its type, or one of `choices` if it has some."""

    type: type[int] | type[bool] | type[str]
    choices: tuple[str, ...] = ()


SETTINGS = {
    "optimization_level": Setting(str, ("disable", "basic", "extended", "all")),
    "execution_mode": Setting(str, ("sequential", "parallel")),
    "intra_op_num_threads": Setting(int),
    "inter_op_num_threads": Setting(int),
    "enable_mem_pattern": Setting(bool),
    "enable_cpu_mem_arena": Setting(bool),
    "use_deterministic_compute": Setting(bool),
    "log_id": Setting(str),
    # From the most talkative, so that a level's place is ONNX Runtime's number for it.
    "log_severity_level": Setting(str, ("verbose", "info", "warning", "error", "fatal")),
}


def severity_of(log_level: str) -> int:
    """ONNX Runtime's number for a log level."""
    return SETTINGS["log_severity_level"].choices.index(log_level)


def is_process_wide(key: str) -> bool:
    """Whether a session with this config entry can change its process, or depends on being the first there."""
    # Only a process's first session sets how its caller treats subnormals. Providers share contexts between sessions.
    return key == "session.set_denormal_as_zero" or key.startswith("ep.")
