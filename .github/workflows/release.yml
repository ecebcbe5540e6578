name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Build the package, and try it
        run: |
          source scripts/lib/packages.sh
          cp "$(scripts/package)" "$RUNNER_TEMP/$(release_package)"
          sudo apt-get install --yes "$RUNNER_TEMP/$(release_package)"
          samegrind run -- true
      - name: Attach it to the tag's release
        run: |
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload "$GITHUB_REF_NAME" "$RUNNER_TEMP"/samegrind-*.deb --clobber
        env:
          GH_TOKEN: ${{ github.token }}
