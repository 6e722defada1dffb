name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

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
      # The runner's conda fetches etcd and Kubernetes for the cluster tests.
      - run: PATH="$PATH:$CONDA/condabin" .ci/run

  # Set the repository's variables REGISTRY (a host) and IMAGE (a path on it). A registry that does not take the
  # workflow's own token needs the secrets REGISTRY_USER and REGISTRY_PASSWORD.
  publish:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v4
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ secrets.REGISTRY_USER || github.actor }}
          password: ${{ secrets.REGISTRY_PASSWORD || github.token }}
      - name: Build, try and push the image
        env:
          REPOSITORY: ${{ vars.REGISTRY }}/${{ vars.IMAGE }}
        run: |
          version="${GITHUB_REF_NAME#v}"
          docker build --tag "$REPOSITORY:$version" .
          test "$(docker run --rm "$REPOSITORY:$version" --version)" = "kn-usher $version"
          docker push "$REPOSITORY:$version"
