# Builds the installers. This workflow is untested, as are the Windows and macOS installers.
name: Installers

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-22.04, windows-latest, macos-latest] # the Mac has Apple silicon
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash -el {0}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-file: installer/tools.yml
          environment-name: tools
      - run: python installer/build.py
      - uses: actions/upload-artifact@v4
        with:
          name: ShapeSearch-${{ runner.os }}
          path: dist/ShapeSearch-*
          compression-level: 0
