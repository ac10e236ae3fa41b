# A tag such as v0.1.0 makes a draft release. A run by hand only builds and tries the packages.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  packages:
    name: ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # A program needs the glibc that it was built with. This image has 2.28.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, image: "almalinux:8" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, image: "almalinux:8" }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { target: aarch64-pc-windows-msvc, runner: windows-11-arm }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.image }}
    timeout-minutes: 60
    steps:
      - if: matrix.image
        run: dnf install --assumeyes findutils gcc git-core gzip tar unzip
      # The program carries scripts and SQL, whose line endings must stay.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@1.95.0
        with:
          targets: ${{ matrix.target }}
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-java@v5
        with:
          distribution: microsoft
          java-version: 25
      - uses: gradle/actions/setup-gradle@v5
        with:
          gradle-version: 9.2.1
          cache-disabled: true
      - run: |
          npm ci --ignore-scripts --prefix packaging
          npm ci --ignore-scripts --prefix extension-vscode
      - run: cargo test --locked --package turnback-platform
      - run: node packaging/build.mjs --target ${{ matrix.target }} archive vscode jetbrains
      - run: packaging/smoke-test target/packages
      # The tests have only a stand-in SDK. This checks the plugin against the current IDEs.
      - if: matrix.target == 'aarch64-apple-darwin'
        run: gradle --no-daemon --project-dir extension-jetbrains verifyPlugin
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: target/packages
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: packages
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Check that the tag names this version
        run: ls "turnback-${GITHUB_REF_NAME#v}-x86_64-unknown-linux-gnu.tar.gz"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes turnback-*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
