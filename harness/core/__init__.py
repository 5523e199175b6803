"""The vocabulary that every other part shares: values, steps, checks and observations."""
