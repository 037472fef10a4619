# The tests on real macOS and Windows. This workflow has never been run: see docs/tried.md.
name: macOS and Windows

on: [push, pull_request, workflow_dispatch]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
        python: ["3.10", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    env:
      PYTHONUTF8: "1"
    steps:
      - name: Keep line endings, since stored files carry checksums
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - id: install
        run: python -m pip install --editable ".[dev]"
      - name: Try the sandbox
        # Windows cannot confine files, so there the report is only shown.
        run: grader doctor || [ "$RUNNER_OS" = Windows ]
      - name: Grade the example class
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: grader grade submissions --allow-unconfined
      - name: Test
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: |
          tests=(tests)
          # The other tests grade classes, which Windows refuses without --allow-unconfined.
          if [ "$RUNNER_OS" = Windows ]; then
            tests=(tests/{analysis,check,extract,fixtures,judge,notebook,plugin,rubric,sandbox})
            tests+=(--ignore tests/sandbox/test_confinement.py)
          fi
          # Unless CI is true, tests that need Debian's Chromium skip themselves.
          CI=false python -m pytest -q --numprocesses auto "${tests[@]}"
