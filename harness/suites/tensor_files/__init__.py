"""Reads and writes the files in which users keep tensors. Nothing is ever unpickled."""
