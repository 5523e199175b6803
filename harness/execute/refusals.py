"""Decides whether an exception in a worker is the binding's own, which alone may become an observation."""

from ort_parity.execute.adapter import Adapter, BindingError, Refusal
from ort_parity.host.limits import shortage_now
from ort_parity.host.shortages import shortage_named_in


def refusal_or_raise(adapter: Adapter, error: Exception) -> Refusal:
    """What the binding said in refusing.

    Raises the error again if it is not the binding's, and MachineError if the binding only ran out of something.
    """
    refusal = Refusal(error.code, str(error)) if isinstance(error, BindingError) else adapter.explain(error)
    if refusal is None:
        raise error
    shortage = shortage_named_in(refusal.message) or shortage_now()
    if shortage:
        raise shortage from error
    return refusal
