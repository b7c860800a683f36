# Copy this to .github/workflows/, and name the repository and the tag of your copy of git discern.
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
    steps:
      # The token, which can only read, stays for the action to fetch the trunk and the shared passes.
      - uses: actions/checkout@v5

      # Set up the project's own toolchain and dependencies here.

      # Each night every job runs, which checks what the signers have claimed.
      - uses: git-discern/git-discern@v1.0.0
        with:
          args: --keep-going ${{ github.event_name == 'schedule' && '--rerun' || '' }}

      - name: Share the trunk's passes
        if: github.ref == 'refs/heads/main'
        continue-on-error: true
        env:
          PRIVATE_KEY: ${{ secrets.DISCERN_SHARE_KEY }}
        run: |
          [ -n "$PRIVATE_KEY" ] || exit 0
          export DISCERN_SHARE_KEY=$RUNNER_TEMP/share-key
          (umask 077 && printf '%s\n' "$PRIVATE_KEY" >"$DISCERN_SHARE_KEY")
          git config core.sshCommand "ssh -i '$DISCERN_SHARE_KEY' -o IdentitiesOnly=yes"
          git remote set-url --push origin "git@github.com:$GITHUB_REPOSITORY.git"
          git discern share push
