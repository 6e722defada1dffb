# Set the repository's variables REGISTRY (a host) and IMAGE (a path on it). A registry that does not take the
# workflow's own token needs the secrets REGISTRY_USER and REGISTRY_PASSWORD.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  TAG: ${{ github.ref_name }}

defaults:
  run:
    shell: bash

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  binary:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-latest, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-latest, target: x86_64-apple-darwin}
          - {runner: macos-latest, target: aarch64-apple-darwin}
          - {runner: windows-latest, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --target "$TARGET" && rustup default 1.95
      - run: scripts/release binary
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  publish:
    needs: [ci, binary]
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write
      packages: write
    env:
      IMAGE: ${{ vars.REGISTRY }}/${{ vars.IMAGE }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      # The runner has buildah and skopeo.
      - name: Install the tools
        run: |
          "$CONDA/bin/conda" create --yes --quiet --override-channels --channel conda-forge --prefix "$RUNNER_TEMP/tools" \
            kubernetes-helm=4 kustomize=5 syft=1
          echo "$RUNNER_TEMP/tools/bin" >>"$GITHUB_PATH"
      # skopeo and Helm both read Docker's credentials.
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ secrets.REGISTRY_USER || github.actor }}
          password: ${{ secrets.REGISTRY_PASSWORD || github.token }}
      - run: scripts/release image chart manifest sbom checksums push
      - name: Try the image
        run: test "$(docker run --rm "$IMAGE:${TAG#v}" --version)" = "kn-usher ${TAG#v}"
      - run: gh release create "$TAG" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
