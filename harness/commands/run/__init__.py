"""Runs checks in every binding, into a run folder."""
