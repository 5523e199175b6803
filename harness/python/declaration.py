"""What the Python binding says about itself."""

from ort_parity.bindings import Binding

BINDING = Binding(
    title="Python",
    # It asks a live session, which takes a device.
    reads_options_back_on=("gpu",),
    embeds_native=True,
    templates={"repro.py.jinja": "repro.py"},
    routes=(
        "dimension-by-denotation",
        "deterministic-compute",
        "external-initializers",
        "io-binding",
        "async-run",
        "read-back-from-session",
        "tensorrt-with-defaults",
    ),
)
