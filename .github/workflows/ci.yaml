# The scripts do the work. CONTRIBUTING.md says how to set up the runner and the registry.
name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ${{ vars.CI_RUNNER || 'ubuntu-24.04' }}
    # The tests make namespaces and mounts.
    container: {image: "rust:1.95-bookworm", options: --privileged}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        # The upgrade tests build earlier releases.
        with: {fetch-depth: 0, persist-credentials: false}
      - run: git config --global --add safe.directory "$PWD"
      - run: apt-get update && apt-get install --yes --no-install-recommends maven npm python3-venv
      # The test node needs cgroup v1, which GitHub's own runners lack.
      - run: .ci/run ${{ !vars.CI_RUNNER && 'lint dependencies alerts tests upgrade install image release' || '' }}

  release:
    if: github.ref_type == 'tag'
    needs: check
    runs-on: ubuntu-24.04
    container: rust:1.95-bookworm
    timeout-minutes: 90
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - run: git config --global --add safe.directory "$PWD"
      - name: Check that the tag names the crate's version
        run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Install the tools
        run: |
          rustup target add aarch64-unknown-linux-gnu
          dpkg --add-architecture arm64
          apt-get update
          apt-get install --yes --no-install-recommends gh python3-venv gcc-aarch64-linux-gnu libc6-dev-arm64-cross libgcc-s1:arm64
      - name: Release
        env:
          REGISTRY: ${{ vars.REGISTRY }}
          USERNAME: ${{ vars.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          : "${REGISTRY:?set the variable REGISTRY of this repository}"
          crane=$(tests/tools/install crane=0.21.6)/crane
          printenv PASSWORD | "$crane" auth login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin
          scripts/release --arch amd64 --arch arm64 "$REGISTRY"
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --notes-file target/dist/images.txt target/dist/*
