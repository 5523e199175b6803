from ort_parity.cli.main import main

raise SystemExit(main())
