name: Build
on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true
defaults:
  run:
    shell: bash
env:
  RUSTUP_TOOLCHAIN: "1.95"
  CARGO_INCREMENTAL: "0"

jobs:
  test:
    name: Test on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2022, macos-15]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/tools
      - name: Every test and linter
        if: runner.os == 'Linux'
        run: scripts/test
      # The other tests start servers by scripts that are written for Linux.
      - name: Unit tests
        if: runner.os != 'Linux'
        run: |
          if [ "$RUNNER_OS" = Windows ]; then scripts/duckdb-for-windows; fi
          npm ci
          npm run build
          cargo test --locked --workspace --lib
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: screenshots-${{ matrix.os }}
          path: tests/output
          if-no-files-found: ignore

  package:
    name: Package on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        # Linux packages run on the release that built them, and on later ones.
        os: [ubuntu-22.04, windows-2022, macos-15]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/tools
      - run: scripts/package
      - run: packaging/try-archive target/packages/*.tar.gz
      - name: Install the .deb, and run the sample
        if: runner.os == 'Linux'
        run: |
          sudo apt-get install -y ./target/packages/*.deb
          tutti-desktop --version
          tutti init --sample --project "$RUNNER_TEMP/shop"
          tutti run shop_mart --project "$RUNNER_TEMP/shop"
      - uses: actions/upload-artifact@v6
        with:
          name: packages-${{ matrix.os }}
          path: target/packages
          if-no-files-found: error
