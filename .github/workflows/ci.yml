name: CI

on:
  pull_request:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    name: ci
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - name: Check out
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          fetch-depth: 0
      # The runner's image has Node, but no conda.
      - name: Install micromamba
        uses: mamba-org/setup-micromamba@f457c30a868e4760d3a6fcea5f25dc655b8edf39 # v3
        with:
          init-shell: none
      # Ubuntu denies the user namespaces that Codex's and Chrome's sandboxes need.
      - name: Allow user namespaces
        run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      - name: Lint, check types and test
        run: bash .ci/run
