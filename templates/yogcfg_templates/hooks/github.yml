name: yogcfg

on:
  push:
    branches: @BRANCHES@
  pull_request:
    branches: @BRANCHES@
  # A push runs this only on a branch that holds this file. The daily run checks every workspace,
  # but GitHub starts it, and a run by hand, only if the repository's default branch holds it too.
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  drift:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    # The checkout runs git init, and yogcfg reads neither reftable nor SHA-256 repositories.
    env:
      GIT_DEFAULT_REF_FORMAT: files
      GIT_DEFAULT_HASH: sha1
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install yogcfg
        env:
          YOGCFG_REQUIREMENT: @REQUIREMENT@
        run: |
          @INSTALL@
      - name: Fetch the workspaces
        run: |
          @FETCH@
      - name: Check for drift
        run: |
          @CHECK@
