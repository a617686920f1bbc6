# A tag such as v0.2.0 builds and tries every wheel, and attaches them to a draft release.
# Started by hand, it only builds and tries them.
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
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: The tag is the version in Cargo.toml
        if: github.ref_type == 'tag'
        run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: cargo test --locked

  linux-and-mac:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/wheels
      - run: .ci/try-wheels target/wheels
      - uses: actions/upload-artifact@v4
        with:
          name: linux-and-mac
          path: target/wheels/*.whl

  windows:
    runs-on: windows-2025
    steps:
      - name: Embed the kernels with the line endings that they were recorded with
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: pipx run maturin==1.17.3 build --locked --profile wheel
        env:
          # So that it needs no Visual C++ runtime.
          RUSTFLAGS: -C target-feature=+crt-static
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: target/wheels/*.whl

  install:
    needs: [linux-and-mac, windows]
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: python -m pip install --no-index --find-links . cuda-lessons
      - name: It plays a recording
        run: cuda-lessons two-stage --variant tree --view threads --print
      - name: It installs NVIDIA's compiler, and compiles with it
        if: runner.os != 'macOS'
        run: |
          cuda-lessons setup --cuda 12
          cuda-lessons pack --only blocks --target sm_75

  attach:
    if: github.event_name == 'push'
    needs: [test, install]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: wheels
          merge-multiple: true
      - run: >-
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md
          wheels/*.whl notebooks/cuda-lessons.ipynb
        env:
          GH_TOKEN: ${{ github.token }}
