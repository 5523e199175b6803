"""Builds, runs and reads the programs that `repro` writes, with no bridge and no adapter."""
