"""Runs a model and its mutants in ONNX Runtime, and compares their outputs as `ort-parity diff` does."""

import multiprocessing
import resource
import signal
import sys
from enum import IntEnum
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from ort_parity.core.values.arrays import from_numpy
from ort_parity.judge.compare.elements import unequal_pieces
from ort_parity.judge.compare.tolerance import Strictness

MOST_BYTES = 12 << 30
MOST_CPU_SECONDS = 120


class Outcome(IntEnum):
    """What became of a mutant. Each is an exit status that Python does not give by itself."""

    SAME = 10
    DIFFERENT = 11
    DOES_NOT_OPEN = 12
    CRASHED = 13


def open_session(model: onnx.ModelProto, weights_folder: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # With the weights mapped from a file and not rearranged, even a large model opens at once.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_session_config_entry("session.disable_prepacking", "1")
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(weights_folder))
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def outputs_or_none(session: onnxruntime.InferenceSession, feed: dict) -> list | None:
    try:
        return session.run(None, feed)
    except Exception:
        # ONNX Runtime's errors have no other class in common.
        return None


class Baseline:
    """Some sets of inputs, with the original model's outputs for those that it accepts."""

    def __init__(self, original: onnx.ModelProto, weights_folder: Path, feeds: list[dict]) -> None:
        session = open_session(original, weights_folder)
        self.feeds = feeds
        self.outputs = [outputs_or_none(session, feed) for feed in feeds]
        self.accepted = sum(outputs is not None for outputs in self.outputs)
        self._weights_folder = weights_folder

    def try_mutant(self, mutant: onnx.ModelProto) -> Outcome:
        """In a process of its own, since a mutant may crash, hang or ask for all the memory."""
        process = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(self._compare(mutant).value))
        process.start()
        process.join()
        return Outcome.CRASHED if process.exitcode < 0 else Outcome(process.exitcode)

    def _compare(self, mutant: onnx.ModelProto) -> Outcome:
        resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
        signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)
        try:
            session = open_session(mutant, self._weights_folder)
        except Exception:
            return Outcome.DOES_NOT_OPEN
        for feed, expected in zip(self.feeds, self.outputs, strict=True):
            # A rejected set is run too, so that random ops have drawn as many numbers as in the original.
            found = outputs_or_none(session, feed)
            if expected is not None and (found is None or differ(expected, found)):
                return Outcome.DIFFERENT
        return Outcome.SAME


def differ(left, right) -> bool:
    """Whether two outputs differ by more than ort-parity's default tolerance."""
    if isinstance(left, list):
        return len(left) != len(right) or any(map(differ, left, right))
    if isinstance(left, dict):
        if left.keys() != right.keys():
            return True
        return left != right and differ(np.float32([*left.values()]), np.float32([right[key] for key in left]))
    if (left.dtype, left.shape) != (right.dtype, right.shape):
        return True
    reference, other = from_numpy(left), from_numpy(right)
    limits = Strictness(exact=False).limits("output", reference.type)
    return any(piece.failing.any() for piece in unequal_pieces(reference, other, limits, symmetric=True))
