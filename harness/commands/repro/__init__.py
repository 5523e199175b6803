"""Stand-alone programs that show one check, for a bug report."""
