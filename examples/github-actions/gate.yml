# Copy this to .github/workflows/, and set two variables of the repository:
# DISCERN_REPOSITORY, the OWNER/NAME that holds your copy of git discern, and
# DISCERN_REF, the tag or commit to build.
#
# For the trunk to share its passes, make an SSH key, and add it to
# discern/signers and as a deploy key with write access. Keep its private half in
# the secret DISCERN_SHARE_KEY of an environment "trunk" that only main may use.
name: gate

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: ${{ github.ref == 'refs/heads/main' && 'trunk' || '' }}
    env:
      DISCERN_TRUNK: main
    steps:
      # The two checkouts lie side by side: one inside the other would be an
      # untracked folder, and a tree with one earns no receipt.
      - uses: actions/checkout@v5
        with:
          path: project
          # Scopes and standards compare with the merge base, which takes history.
          fetch-depth: 0
          # The token, which can only read, stays for the gate to fetch shared passes.
          persist-credentials: true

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
          make -C git-discern install PREFIX="$RUNNER_TEMP/discern" TOOLS='git-discern git-discern-done git-discern-share'
          echo "$RUNNER_TEMP/discern/bin" >>"$GITHUB_PATH"

      # Set up the project's own toolchain and dependencies here.

      # What a pull request saves here, no run on the trunk can restore.
      - name: Keep the local store between runs
        uses: actions/cache@v4
        with:
          path: |
            project/.git/discern/results
            project/.git/discern/outputs
          key: discern-${{ runner.os }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: discern-${{ runner.os }}-

      # A failure shows as an annotation on the line that caused it.
      # Each night every job runs, which checks what the signers have claimed.
      # The quotes keep ShellCheck from reading the word as the end of a loop.
      - name: Run the gate
        working-directory: project
        env:
          RERUN: ${{ github.event_name == 'schedule' && 'yes' || '' }}
        run: git discern 'done' --require-receipt --keep-going ${RERUN:+--rerun}

      - name: Share the trunk's passes
        if: github.ref == 'refs/heads/main'
        continue-on-error: true
        working-directory: project
        env:
          PRIVATE_KEY: ${{ secrets.DISCERN_SHARE_KEY }}
        run: |
          [ -n "$PRIVATE_KEY" ] || exit 0
          export DISCERN_SHARE_KEY=$RUNNER_TEMP/share-key
          (umask 077 && printf '%s\n' "$PRIVATE_KEY" >"$DISCERN_SHARE_KEY")
          git config core.sshCommand "ssh -i '$DISCERN_SHARE_KEY' -o IdentitiesOnly=yes"
          git remote set-url --push origin "git@github.com:$GITHUB_REPOSITORY.git"
          git discern share push
