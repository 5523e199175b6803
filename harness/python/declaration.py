"""What the Python binding says about itself."""

from ort_parity.bindings import Binding

BINDING = Binding(
    title="Python",
    # It asks a live session, which takes a device.
    reads_options_back_on=("gpu",),
    embeds_native=True,
    templates={"repro.py.jinja": "repro.py"},
)
