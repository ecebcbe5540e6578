name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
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
      # The verdict is the merge's.
      - id: run
        uses: ./.github/actions/samegrind
        continue-on-error: true
        with:
          suite: configs/nightly.yaml
          shard: ${{ matrix.shard }}/${{ strategy.job-total }}
          artifact: shard
          reuse: false
      # Only a job that failed can be run again by itself.
      - if: steps.run.outputs.verdict != 'pass' && steps.run.outputs.verdict != 'fail'
        run: exit 1

  report:
    needs: shard
    # Also without a shard, which `merge` then names.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - name: Build samegrind
        run: |
          source scripts/lib/packages.sh
          install_missing git
          SAMEGRIND_PREFIX=$RUNNER_TEMP/samegrind .github/actions/samegrind/install
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      # The next step annotates, writes the summary, and fails if the night does.
      - name: Merge
        run: |
          # A single artifact is unpacked without a folder of its own.
          if [[ -f shards/samegrind-results ]]; then folders=(shards); else folders=(shards/*); fi
          GITHUB_ACTIONS=false samegrind merge "${folders[@]}" --out samegrind-out || [[ $? == 1 ]]
      - name: Record the night and publish the report
        run: scripts/record-night samegrind-out nightly
        env:
          GIT_AUTHOR_NAME: github-actions[bot]
          GIT_AUTHOR_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
          GIT_COMMITTER_NAME: github-actions[bot]
          GIT_COMMITTER_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: nightly
          path: samegrind-out
          overwrite: true
