name: tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { python: "3.11", java: "17", dotnet: "8.0.x" }
          - { python: "3.12", java: "25", dotnet: "8.0.x" }
          - { python: "3.13", java: "25", dotnet: "10.0.x" }
    env:
      # A folder of its own, so that the runner's other SDKs are not found.
      DOTNET_INSTALL_DIR: ${{ github.workspace }}/../dotnet
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: ${{ matrix.java }}
      - uses: actions/setup-dotnet@v4
        with:
          dotnet-version: ${{ matrix.dotnet }}
      - run: .ci/run
