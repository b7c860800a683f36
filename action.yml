name: git discern
description: Run the project's checks with git discern, replay what has passed, and require a receipt
branding:
  icon: check-circle
  color: green

inputs:
  version:
    description: >-
      The release to install, such as 1.2.3. By default it is that of this action's tag.
      With neither, the tools are built from this action's source, which needs Go.
    default: ""
  download-url:
    description: The folder that holds the release's tarballs and SHA256SUMS. By default it is the GitHub release.
    default: ""
  sha256:
    description: The checksum that the tarball must have, in place of the one in SHA256SUMS
    default: ""
  working-directory:
    description: The project's checkout
    default: .
  trunk:
    description: The branch that work lands on. By default it is the one that the default branch's config names, or that branch.
    default: ""
  args:
    description: More options for `git discern done`, split at spaces
    default: ""
  cache:
    description: Whether to keep passes and outputs between runs, in the repository's Actions cache
    default: "true"
  cache-key:
    description: Tells apart the jobs of a matrix, so that each keeps a store of its own
    default: ""

# Inputs reach the scripts only through variables, so that they stay text.
runs:
  using: composite
  steps:
    - name: Install git discern
      shell: bash
      env:
        INPUT_VERSION: ${{ inputs.version }}
        DOWNLOAD_URL: ${{ inputs.download-url }}
        SHA256: ${{ inputs.sha256 }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/install"

    - name: Fetch the trunk
      id: fetch
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TRUNK: ${{ inputs.trunk }}
        CACHE_KEY: ${{ inputs.cache-key }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/fetch"

    # What a pull request saves, no run on the trunk can restore.
    - name: Restore the store
      if: inputs.cache == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.fetch.outputs.store }}
        key: ${{ steps.fetch.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: ${{ steps.fetch.outputs.key }}-

    - name: Run the gate
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        DISCERN_ACTION_ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/gate"

    # The jobs that passed in a red run need not run again either.
    - name: Save the store
      if: ${{ !cancelled() && inputs.cache == 'true' && steps.gate.outcome != 'skipped' }}
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.fetch.outputs.store }}
        key: ${{ steps.fetch.outputs.key }}-${{ github.run_id }}-${{ github.run_attempt }}
