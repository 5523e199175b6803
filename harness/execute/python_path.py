"""Keeps a stray module on PYTHONPATH, such as a script called numpy.py, from replacing the real one in a worker."""

import os
import sys
from pathlib import Path

import msgspec
import xxhash

import ort_parity


def installed_entries(python_path: str) -> str:
    """What a worker starts with: only the entries that packages were installed into, or that it needs to start."""
    needed = {Path(str(package.__file__)).parents[1].resolve() for package in (ort_parity, msgspec, xxhash)}
    kept = []
    for entry in filter(None, python_path.split(os.pathsep)):
        folder = Path(entry)
        if os.access(folder, os.R_OK) and (folder.resolve() in needed or any(folder.glob("*.dist-info"))):
            kept.append(entry)
    return os.pathsep.join(kept)


def append_other_entries(python_path: str) -> None:
    """In a worker: makes the rest importable after all that is installed, for an op library that calls into Python."""
    if python_path:
        folders = [str(Path(entry).absolute()) for entry in python_path.split(os.pathsep)]
        sys.path += [folder for folder in folders if folder not in sys.path]
