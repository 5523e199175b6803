"""Decides every pass and every failure, from stored runs and criteria alone. Starts no binding and writes nothing.

`conclusion.judge` is the way in for runs, `regressions.diff_runs` for two runs, and `dumps.diff_dumps` for two files.
"""
