"""Drives the stages in order: provision, execute, store, judge, report."""
