"""Fetches and builds what a run needs, into a per-user cache."""
