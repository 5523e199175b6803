"""The text of a known difference for the planted fault."""

ENTRY = """
[[difference]]
id = "planted"
binding = "java"
reason = "It was planted."
{entry}
[[difference.expect]]
checks = ["ops/*"]
{expect}
"""
PLUS_ONE = 'outcome = "ok"\nvalues.y = "float32[2,3] [2.0, 2.0, 3.0, 4.0, 5.0, 6.0]"'
