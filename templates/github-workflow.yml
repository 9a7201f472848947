# Keeps .agents/HANDOFF.md out of pull requests, and refreshes it after each merge.
#
# Set the repository variable BATON_PACKAGE to where Baton comes from: a git URL or a tarball's.
# If the default branch is protected, allow this workflow to push to it.
name: validate-handoff-readonly

on:
  pull_request:
  push:
    branches: [{{branch}}]

permissions:
  contents: read

env:
  BATON_PACKAGE: ${{ vars.BATON_PACKAGE }}
  DEFAULT_BRANCH: {{branch}}

jobs:
  guard:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Baton
        working-directory: ${{ runner.temp }}
        run: |
          npm pack "${BATON_PACKAGE:?Set the repository variable BATON_PACKAGE}"
          npm install --global ./baton-hub-*.tgz
      - name: Guard the dashboard
        env:
          BASE: ${{ github.base_ref }}
        run: baton guard --base "origin/$BASE"

  refresh:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    concurrency: baton-dashboard
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.ref }}
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install Baton
        working-directory: ${{ runner.temp }}
        run: |
          npm pack "${BATON_PACKAGE:?Set the repository variable BATON_PACKAGE}"
          npm install --global ./baton-hub-*.tgz
      - name: Refresh the dashboard
        run: |
          git config baton.defaultBranch "$DEFAULT_BRANCH"
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          # Another merge may land while this runs; then the work is done again on top of it.
          for attempt in 1 2 3; do
            baton prune
            baton dashboard
            git add --all .agents
            git diff --cached --quiet && exit 0
            git commit --quiet --message 'Refresh the handoff dashboard'
            git push origin "HEAD:$DEFAULT_BRANCH" && exit 0
            git fetch origin
            git reset --hard "origin/$DEFAULT_BRANCH"
          done
          exit 1
