name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v5
        with:
          # make test-upgrade builds the released commits.
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Unpack other projects' files beside the checkout
        # A fork has no such variable, and skips the tests that need the files.
        if: vars.TEST_DATA_URL != ''
        env:
          URL: ${{ vars.TEST_DATA_URL }}
        run: curl -fsSL "$URL" | tar -xz -C ..
      # It starts with make test-unit.
      - run: .ci/run
      - run: make demo
