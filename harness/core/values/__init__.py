"""Tensors and the other values that models take and give, in memory and on disk."""
