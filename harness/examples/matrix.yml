# A GitHub Actions workflow that spreads one sweep over four runners and merges their results.
# Copy it to .github/workflows/.
name: sweep

on: workflow_dispatch

permissions:
  contents: read

env:
  CASES: deepbench_server

jobs:
  shard:
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v7
      - run: make -j"$(nproc)" setup all
      - name: Run this shard
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          build/bin/rnnbench run "$CASES" --shard "$SHARD/$SHARDS" --out "results/shard-$SHARD.jsonl"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: results/shard-*.jsonl

  merge:
    needs: shard
    # Also after a failed shard: the report names what is wrong or missing.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends ca-certificates git make
      - uses: actions/checkout@v7
      - run: make -j"$(nproc)" setup all ONEDNN=0
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
          path: results/shards
      - name: Merge
        run: |
          build/bin/rnnbench report results/shards --format md >>"$GITHUB_STEP_SUMMARY"
          build/bin/rnnbench report results/shards --out results/sweep.html
      - uses: actions/upload-artifact@v7
        with:
          name: report
          path: results/sweep.html
