"""Sources of the bundled op library, built on first use."""
