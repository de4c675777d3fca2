# Publishes a release when a tag such as v1.2.0 is pushed.
#
# This workflow passes actionlint, but it has not been run.

name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    # The program needs a C library no older than the one that it was built with.
    container: rust:1.95-bookworm
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag names this version
        run: test "v$(cargo pkgid --locked hopwell | sed 's/.*[#@]//')" = "$GITHUB_REF_NAME"
      - name: Build and try out each file
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          cargo xtask dist
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: target/dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: built
      - name: Gather the files, and check them
        run: |
          mkdir release
          mv built/*/hopwell* release
          cat built/*/SHA256SUMS > release/SHA256SUMS
          cd release && sha256sum --check SHA256SUMS
      - name: Create the release as a draft
        env:
          GH_TOKEN: ${{ github.token }}
        run: >-
          gh release create "$GITHUB_REF_NAME" release/* --repo "$GITHUB_REPOSITORY"
          --draft --verify-tag --notes "CHANGELOG.md has the changes and the upgrade steps."
