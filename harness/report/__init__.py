"""Renders the judge's report. Nothing here decides anything."""
