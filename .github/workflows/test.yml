name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/handoff-dev
          key: tools-${{ runner.os }}-${{ hashFiles('scripts/tools.txt') }}
      - name: Allow the namespaces that seal the tests
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-all
