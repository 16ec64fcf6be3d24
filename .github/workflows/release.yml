# Pushing a tag such as v1.2.3 publishes the package, and moves v1, which repositories' workflows call.
name: Release

on:
  push:
    tags: ["v*.*.*"]

permissions: {}

concurrency:
  group: release

jobs:
  release:
    name: release
    runs-on: ubuntu-latest
    timeout-minutes: 40
    permissions:
      contents: write # to publish the release and move the major tag
    steps:
      - name: Check out
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          fetch-depth: 0
      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./package.json").version')"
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
      - name: Check that the image builds and starts
        run: docker build --tag legion . && docker run --rm legion --version
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" "$(npm pack --silent)" --generate-notes --verify-tag
          major=${GITHUB_REF_NAME%%.*}
          refs=repos/$GITHUB_REPOSITORY/git/refs
          sha=$(git rev-parse HEAD)
          gh api --method PATCH "$refs/tags/$major" --raw-field sha="$sha" --field force=true ||
            gh api "$refs" --raw-field ref="refs/tags/$major" --raw-field sha="$sha"
