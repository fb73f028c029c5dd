name: ci

on:
  push:
  pull_request:

permissions:
  contents: read

env:
  RESPRAY_STRICT: "1"

jobs:
  lint:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: .ci/lint
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/real-tools
      # containerd, which ctr is compared on, needs root.
      - run: sudo --preserve-env=RESPRAY_STRICT target/python/bin/pytest --quiet
      - uses: docker://rhysd/actionlint:1.7.7

  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --locked
      - run: .ci/check-install
