# Parity on GPU runners. To use it in your own repository, copy it and change the three settings marked "yours".
name: gpu-parity

on:
  workflow_dispatch:

permissions:
  contents: read

env:
  # Yours: where pip finds ort-parity, such as git+https://HOST/PATH/ort-parity.git@COMMIT
  ORT_PARITY_SOURCE: .
  # Yours: a suite.toml, or nothing for the bundled checks
  SUITE: ""

jobs:
  parity:
    # Yours: runners with an NVIDIA driver, and TensorRT's libraries for the tensorrt jobs
    runs-on: ${{ vars.GPU_RUNNER || fromJSON('["self-hosted", "linux", "x64", "gpu"]') }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # Keep the report job's demands in step with these. All three bindings run in each job, on one card.
        provider: [cuda, tensorrt]
        ort: ["1.28.0", "1.29.0"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install "$ORT_PARITY_SOURCE"
      - run: ort-parity run ${SUITE:+"$SUITE"} -p ${{ matrix.provider }} --ort-version ${{ matrix.ort }} --out parity-run
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: run-${{ matrix.provider }}-${{ matrix.ort }}
          path: parity-run

  report:
    needs: parity
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install "$ORT_PARITY_SOURCE"
      - uses: actions/download-artifact@v4
        with:
          pattern: run-*
          path: runs
      # Naming all that should have run makes a lost job a failure, and not a shorter report.
      - run: >-
          ort-parity report runs/* --out merged -b python,java,dotnet -p cuda,tensorrt
          --ort-version 1.28.0 --ort-version 1.29.0
      - if: ${{ !cancelled() }}
        run: cat merged/report.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: parity-report
          path: merged
