"""Reads from a graph what matters about its inputs. What it cannot make sense of, it leaves open."""
