# Copy this to .github/workflows/, and set two variables of the repository:
# DISCERN_REPOSITORY, the OWNER/NAME that holds your copy of git discern, and
# DISCERN_REF, the tag or commit to build.
name: gate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # The two checkouts lie side by side: one inside the other would be an
      # untracked folder, and a tree with one earns no receipt.
      - uses: actions/checkout@v5
        with:
          path: project
          # Scopes and standards compare with the merge base, which takes history.
          fetch-depth: 0
          persist-credentials: false

      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.DISCERN_REPOSITORY }}
          ref: ${{ vars.DISCERN_REF }}
          path: git-discern
          fetch-depth: 0
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version-file: git-discern/go.mod
          cache-dependency-path: git-discern/go.sum

      - name: Install git discern
        run: |
          make -C git-discern install PREFIX="$RUNNER_TEMP/discern" TOOLS='git-discern git-discern-done'
          echo "$RUNNER_TEMP/discern/bin" >>"$GITHUB_PATH"

      # Set up the project's own toolchain and dependencies here.

      # A failure shows as an annotation on the line that caused it.
      # The quotes keep ShellCheck from reading the word as the end of a loop.
      - name: Run the gate
        working-directory: project
        run: git discern 'done' --require-receipt --keep-going
