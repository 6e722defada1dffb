name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      # It fetches the linters, etcd and Kubernetes with the runner's conda, which is under $CONDA.
      - run: .ci/run

  # So that a release is not the first to find that these do not build.
  other-systems:
    strategy:
      matrix:
        runner: [macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - run: cargo check --locked

  end-to-end:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - uses: helm/kind-action@v1
        with:
          cluster_name: kind
      - name: Build this commit and the last release
        run: |
          # The first release has no tag.
          previous=$(git describe --tags --abbrev=0 --match 'v*' HEAD^ 2>/dev/null || echo 670796b)
          echo "PREVIOUS=$previous" >>"$GITHUB_ENV"
          docker build --tag kn-usher:current .
          git archive "$previous" | docker build --tag kn-usher:previous -
          kind load docker-image kn-usher:current kn-usher:previous
      - run: scripts/e2e kn-usher:current kn-usher:previous "$PREVIOUS"
      - if: failure()
        run: kubectl get pods,events --all-namespaces
