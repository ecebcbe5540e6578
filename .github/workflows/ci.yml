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
        # The tests of a full disk mount one in a namespace, which Ubuntu forbids by default.
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          .ci/run

  analyser:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Lint, with the analyser at its full depth
        run: scripts/lint

  sanitizers:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Test under ASan and UBSan
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          scripts/test --preset sanitize

  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    env:
      CC: clang
      CXX: clang++
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Build the .deb with clang, and use it without the build tree
        run: |
          sudo apt-get install --yes "./$(scripts/package)"
          rm -rf build
          samegrind run -- true
          samegrind hunt -- true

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
