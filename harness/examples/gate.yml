# Gates the pull requests of a repository that holds a plugin. Copy it to .github/workflows/, and
# put in the repository and commit that you take rnnbench from.
on: pull_request
permissions: {contents: read, pull-requests: write}
concurrency: {group: "gate-${{ github.ref }}", cancel-in-progress: true}
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/rnnbench/.github/actions/gate@COMMIT
        with: {build: make my.so, plugin: my.so, cases: smoke}
