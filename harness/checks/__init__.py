"""The step vocabulary, the bundled checks and their known differences."""
