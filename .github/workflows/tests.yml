name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # The linters, and every test: this installs a browser and a database, and allows no skip.
  everything:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/run

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - run: python -m pip install --constraint constraints.txt --editable ".[bench,dev,postgres,semantic]"
      - if: runner.os != 'Windows'
        run: python -m pytest --numprocesses auto --dist worksteal
      - if: runner.os == 'Windows'
        run: python -m pytest --numprocesses auto --dist worksteal -p tests.windows.skips
