name: rnnbench gate
description: Gates an RNN kernel against its base, and keeps the report in one pull-request comment.

inputs:
  build:
    description: The shell command that builds the plugin.
    required: true
  plugin:
    description: The file that it builds.
    required: true
  cases:
    description: Suites, files or key=value words. Quotes group words; nothing is expanded.
    default: smoke
  flags:
    description: More flags for `rnnbench gate`, split as the cases are.
    default: ""
  emulate:
    description: CPUs to check the candidate on under QEMU, with commas between, such as nehalem,sve256.
    default: ""
  cross-plugin:
    description: The files that the build makes for those CPUs' other architectures.
    default: ""
  base:
    description: The baseline revision. By default, what the pull request or push changes.
    default: ""
  name:
    description: Gives each job of a matrix a comment of its own.
    default: ""
  token:
    description: Writes the comment. If empty, the report goes only to the job summary.
    default: ${{ github.token }}

outputs:
  exit-code:
    description: That of `rnnbench gate`.
    value: ${{ steps.gate.outputs.exit-code }}
  folder:
    description: Holds gate.md and gate.jsonl.
    value: ${{ steps.gate.outputs.folder }}

# Inputs reach the scripts only as variables, so that they stay text.
runs:
  using: composite
  steps:
    # The token is kept from the steps that build and run the kernel.
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/../../../harness/action/publish.sh" begin'
      env:
        INPUT_PLUGIN: ${{ inputs.plugin }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TOKEN: ${{ inputs.token }}

    - shell: bash
      run: '"$GITHUB_ACTION_PATH/../../../harness/action/install.sh"'
      env:
        INPUT_EMULATE: ${{ inputs.emulate }}

    - id: gate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../../../harness/action/gate.sh"'
      env:
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_PLUGIN: ${{ inputs.plugin }}
        INPUT_CASES: ${{ inputs.cases }}
        INPUT_FLAGS: ${{ inputs.flags }}
        INPUT_EMULATE: ${{ inputs.emulate }}
        INPUT_CROSS_PLUGIN: ${{ inputs.cross-plugin }}
        INPUT_BASE: ${{ inputs.base }}

    # A job that times out counts as cancelled.
    - if: ${{ always() }}
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../../../harness/action/publish.sh"'
      env:
        GATE_FOLDER: ${{ steps.gate.outputs.folder }}
        INPUT_PLUGIN: ${{ inputs.plugin }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_TOKEN: ${{ inputs.token }}
