name: samegrind
description: Check that a change makes a suite's programs do no more work, and that the work is the same every time and on every CPU.

inputs:
  suite:
    description: The suite file.
    default: samegrind.yaml
  against:
    description: A commit to build and profile too, and to hold the totals against. It is fetched if need be, and so are the commits since, whose Samegrind-Accept trailers can accept a slowdown. For a push, HEAD^1 stands for the commit before the whole push. The suite needs `build`.
    default: ""
  checks:
    description: Levels of checks, one NAME=LEVEL a line, such as determinism=warn.
    default: ""
  profiler:
    description: A Valgrind to use instead of the suite's.
    default: ""
  shard:
    description: Run only this part of the plan, as I/N.
    default: ""
  strict:
    description: With true, warnings and waived findings fail the gate too.
    default: "false"
  define:
    description: Variables of the suite, one NAME=VALUE a line.
    default: ""
  working-directory:
    description: Where to run. The other paths count from here.
    default: .
  out:
    description: The results folder.
    default: samegrind-out
  artifact:
    description: The name of the uploaded artifact, which must be unique in the workflow. A shard is added to it. Empty for none.
    default: samegrind
  reuse:
    description: With true, runs and bases that an earlier job has profiled are taken from the cache if nothing that they depend on has changed. By default that is so for pull requests and pushes, and not for scheduled or manual runs.
    default: ${{ github.event_name == 'pull_request' || github.event_name == 'push' }}

outputs:
  verdict:
    description: pass, fail, incomplete, or error if the suite could not be run at all.
    value: ${{ steps.gate.outputs.verdict }}
  results:
    description: The absolute path of the results folder.
    value: ${{ steps.gate.outputs.results }}

# Inputs reach the scripts only as variables, so none is ever read as code.
runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      run: '"$GITHUB_ACTION_PATH/prepare"'
      env:
        SAMEGRIND_JOB: ${{ toJSON(inputs.suite) }} ${{ toJSON(inputs.working-directory) }} ${{ toJSON(inputs.shard) }} ${{ toJSON(inputs.artifact) }}
    - id: cache
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.prepare.outputs.key }}
        path: ${{ steps.prepare.outputs.prefix }}
    - id: install
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install"'
      env:
        SAMEGRIND_PREFIX: ${{ steps.prepare.outputs.prefix }}
        SAMEGRIND_REPOSITORY: ${{ github.action_repository }}
        SAMEGRIND_REF: ${{ github.action_ref }}
    # At once, since a cache that is saved at the job's end is lost whenever the gate fails.
    - if: steps.install.outputs.built == 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.prepare.outputs.key }}
        path: ${{ steps.prepare.outputs.prefix }}
    - if: inputs.reuse == 'true'
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.prepare.outputs.results-key }}${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: |
          ${{ steps.prepare.outputs.results-key }}
        path: ${{ runner.temp }}/samegrind-cache
    - id: gate
      shell: bash
      run: exec "$GITHUB_ACTION_PATH/gate"
      env:
        SAMEGRIND_PREFIX: ${{ steps.prepare.outputs.prefix }}
        INPUT_SUITE: ${{ inputs.suite }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_CHECKS: ${{ inputs.checks }}
        INPUT_PROFILER: ${{ inputs.profiler }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_DEFINE: ${{ inputs.define }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_ARTIFACT: ${{ inputs.artifact }}
        INPUT_REUSE: ${{ inputs.reuse }}
    - if: ${{ !cancelled() && steps.gate.outputs.reusable == 'true' }}
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.prepare.outputs.results-key }}${{ github.run_id }}-${{ github.run_attempt }}
        path: ${{ runner.temp }}/samegrind-cache
    - if: ${{ !cancelled() && steps.gate.outputs.upload != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.gate.outputs.artifact }}
        path: ${{ steps.gate.outputs.upload }}
