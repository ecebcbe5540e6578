name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Build, test and lint
        run: .ci/run

  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Build the programs
        run: |
          source scripts/lib/packages.sh
          install_missing libc6-dbg
          cmake --preset default
          cmake --build --preset default --target programs
      - uses: ./.github/actions/samegrind
        with:
          suite: configs/matrix.yaml
