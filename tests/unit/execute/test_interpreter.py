"""Which exceptions the interpreter records. The adapter is made up, since a real one has no bugs to order."""

import pytest

from ort_parity.core import steps
from ort_parity.core.values.data import Fact
from ort_parity.core.values.tensor_store import Tensor
from ort_parity.errors import MachineError
from ort_parity.execute.adapter import Refusal, UnsupportedError
from ort_parity.execute.interpreter import Interpreter
from ort_parity.execute.protocol import Request

REGISTER = steps.RegisterLibrary("file")
ATTEMPT = steps.Attempt("result", REGISTER)
TRY_PROVIDER = steps.TryProvider("result", steps.AddProvider("cuda", ({"device_id": "x"},)), "file")
# Each place that catches exceptions, and the adapter's method that it is to meet one in.
CATCHERS = [
    (REGISTER, "register_library"),
    (ATTEMPT, "register_library"),
    (TRY_PROVIDER, "update_provider_options"),
    (steps.NewOptions(), "close"),
]


class BindingsOwnError(Exception):
    pass


class FakeAdapter:
    """Does nothing, except raise from one method."""

    def __init__(self, method="", error=None):
        self._method, self._error = method, error

    def explain(self, error):
        return Refusal("FAIL", str(error)) if isinstance(error, BindingsOwnError) else None

    def __getattr__(self, name):
        def method(*arguments):
            if name == self._method:
                raise self._error

        return method


@pytest.fixture
def observe(tmp_path):
    def observe(adapter, *planned):
        return Interpreter(
            adapter, Request(str(tmp_path), planned, {"file": "file"}, "python"), lambda stage: None
        ).observe()

    return observe


@pytest.mark.parametrize(("step", "method"), CATCHERS)
@pytest.mark.parametrize("kind", [KeyError, TypeError, OSError, RuntimeError])
def test_our_own_exception_is_never_recorded(observe, step, method, kind):
    with pytest.raises(kind):
        observe(FakeAdapter(method, kind("device_id")), step)


@pytest.mark.parametrize(("step", "method"), CATCHERS)
def test_nor_is_a_shortage_that_the_binding_reports(observe, step, method):
    with pytest.raises(MachineError, match="ulimit -n"):
        observe(FakeAdapter(method, BindingsOwnError("device_id: Too many open files")), step)


def test_the_bindings_own_exception_is_recorded(observe):
    error = BindingsOwnError("bad device_id")
    plain, attempted, tried, closing = (observe(FakeAdapter(method, error), step) for step, method in CATCHERS)
    assert (plain.outcome, plain.stage, plain.code, plain.message) == ("error", "register", "FAIL", "bad device_id")
    assert (attempted.values, tried.values) == ({"result": Fact("FAIL")}, {"result": Fact("refused")})
    assert (closing.outcome, closing.stage) == ("error", "close")


@pytest.mark.parametrize(("step", "method"), CATCHERS)
def test_what_a_binding_lacks_is_unsupported_wherever_it_is_met(observe, step, method):
    assert observe(FakeAdapter(method, UnsupportedError("no such route")), step).outcome == "unsupported"


def test_a_fault_of_the_tensor_store_is_not_recorded(observe):
    with pytest.raises(FileNotFoundError):
        observe(FakeAdapter(), steps.Attempt("result", steps.Run({"x": Tensor("float32", (1,), "0" * 32)})))


@pytest.mark.parametrize(
    "step", [steps.Step(), steps.Describe("colour"), steps.RegisterLibrary("file", spelling="backwards")]
)
def test_a_step_that_is_not_known_fails(observe, step):
    with pytest.raises(AssertionError, match="unreachable"):
        observe(FakeAdapter(), step)
