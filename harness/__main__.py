"""Runs the command line, as `python -m ort_parity`."""

from ort_parity.cli.main import main

raise SystemExit(main())
