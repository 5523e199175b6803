"""The execution providers. Each declares itself, and `registry` lists them."""
