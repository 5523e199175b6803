"""Turns stored observations into verdicts. Starts no binding."""
