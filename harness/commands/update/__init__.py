"""`run SUITE --update-outputs`: runs a suite without its expected outputs, and keeps what the bindings agree on."""
