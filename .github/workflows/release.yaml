name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yaml

  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, parts: archive client chart image sbom }
          - { runner: ubuntu-24.04-arm, parts: archive client image }
          - { runner: macos-15, parts: client }
          - { runner: windows-2025, parts: client }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        if: contains(matrix.parts, 'sbom')
      - run: rustup default 1.95
      - run: scripts/release ${{ matrix.parts }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist/package-gateway*

  draft:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum package-gateway* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --notes "See CHANGELOG.md." ./*
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
