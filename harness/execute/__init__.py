"""Runs checks in one worker process per binding."""
