# Gates a pull request's plugins against its base, and shows the tables as the job summary.
name: gate

on: pull_request

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    steps:
      # Without git, the checkout would be a download with no history.
      - name: Install git and make
        run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git make

      # This is the pull request merged into its base, so the first parent is that base.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false

      - name: Gate against the base
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          make -j"$(nproc)" setup gate BASE=HEAD^1 GATE_OUT=results/gate

      - name: Post the tables
        if: ${{ !cancelled() }}
        run: |
          if [ -f results/gate/summary.md ]; then
            cat results/gate/summary.md
          else
            echo "The gate did not run; see the log."
          fi >>"$GITHUB_STEP_SUMMARY"

      - name: Keep the raw rounds
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: gate-results
          path: results/gate
