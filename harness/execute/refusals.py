"""Decides whether an exception in a worker is the binding's own, which alone may become an observation."""

from ort_parity.execute.adapter import Adapter, BindingError, Refusal
from ort_parity.host.limits import memory_limit_in_force, shortage_now
from ort_parity.host.shortages import is_failed_allocation, shortage_named_in


def refusal_or_raise(adapter: Adapter, error: Exception) -> Refusal:
    """What the binding said in refusing.

    Raises the error again if it is not the binding's, and MachineError if the binding only ran out of something.
    """
    refusal = Refusal(error.code, str(error)) if isinstance(error, BindingError) else adapter.explain(error)
    if refusal is None:
        raise error
    # Only a limit shows that a failed allocation is the machine's doing. Without one, the judge compares the bindings.
    explanation = (
        memory_limit_in_force() if is_failed_allocation(refusal.message) else shortage_named_in(refusal.message)
    )
    shortage = explanation or shortage_now()
    if shortage:
        raise shortage from error
    return refusal
