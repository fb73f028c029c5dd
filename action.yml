name: respray
description: Run respray scenarios against a kubespray checkout

inputs:
  mode:
    description: run, or review
    default: run
  scenarios:
    description: Files or built-in names, separated by spaces; or one on each line. A review can do without
    default: ""
  base:
    description: What a review compares with, if not the merge base with master
    default: ""
  for:
    description: The longest that a review takes
    default: 15m
  kubespray:
    description: The checkout, with its whole history and tags
    default: .
  jobs:
    description: How many trials run at once
    default: "2"
  junit:
    description: Where the JUnit XML goes
    default: respray.xml

outputs:
  evidence:
    description: The folder with each trial's evidence
    value: ${{ steps.run.outputs.evidence }}

runs:
  using: composite
  steps:
    - id: build
      shell: bash
      run: |
        sources=$(cd "$GITHUB_ACTION_PATH" && find Cargo.* build.rs harness images respray_lab scenarios -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "key=respray-$RUNNER_ARCH-${sources:0:16}" >>"$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      with:
        path: |
          ${{ runner.temp }}/respray/bin
          ${{ runner.temp }}/respray/images.tar
          ${{ runner.temp }}/respray/cache/checkpoints
        key: ${{ steps.build.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.build.outputs.key }}-
    - id: run
      shell: bash
      env:
        SCENARIOS: ${{ inputs.scenarios }}
        MODE: ${{ inputs.mode }}
        BASE: ${{ inputs.base }}
        FOR: ${{ inputs.for }}
        KUBESPRAY: ${{ inputs.kubespray }}
        JOBS: ${{ inputs.jobs }}
        JUNIT: ${{ inputs.junit }}
      run: '"$GITHUB_ACTION_PATH/.ci/action"'
