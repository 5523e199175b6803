"""Draws the values of a set.

Only arithmetic that IEEE 754 defines exactly is used. `exp`, `log` and `sin` give other bits on other CPUs, and runs
from different machines must have the same inputs to be merged.
"""
