"""Runs steps in the bindings: the workers, their pool, the protocol between them, and the step interpreter."""
