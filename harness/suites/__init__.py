"""Users' models, suites and input files, turned into checks."""
