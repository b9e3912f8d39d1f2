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
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/cache@v4
        with:
          path: ~/.cache/handoff-dev
          key: tools-${{ runner.os }}-${{ hashFiles('scripts/tools.txt') }}
      - name: Allow the namespaces that seal the tests
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test
