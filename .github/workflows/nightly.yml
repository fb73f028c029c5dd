name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  RESPRAY_STRICT: "1"

jobs:
  scenarios:
    strategy:
      fail-fast: false
      matrix:
        partition: [1, 2, 3, 4, 5, 6, 7, 8]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - uses: taiki-e/install-action@nextest
      - run: cargo nextest run --locked --run-ignored all --test-threads 2 --no-fail-fast -E 'not test(/^real-/)' --partition count:${{ matrix.partition }}/8

  stock:
    strategy:
      fail-fast: false
      matrix:
        partition: [1, 2, 3, 4, 5, 6, 7, 8]
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    env:
      RESPRAY_STOCK: "1"
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - uses: taiki-e/install-action@nextest
      - run: cargo nextest run --locked --test scenarios --run-ignored all --test-threads 2 --no-fail-fast -E 'not test(/^real-/)' --partition count:${{ matrix.partition }}/8

  cases:
    strategy:
      fail-fast: false
      matrix:
        partition: [1, 2, 3, 4, 5, 6, 7, 8]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: .ci/cases 46dbdd399 ${{ matrix.partition }}/8

  master:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: kubernetes-sigs/kubespray
          path: kubespray
          fetch-depth: 0
      - uses: ./
        with:
          kubespray: kubespray
          scenarios: scale upgrade

  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [debian-13, ubuntu-22.04, ubuntu-24.04, rocky-9, almalinux-9]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo run --locked -- run scale --os ${{ matrix.os }}

  bisect:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - shell: bash
        run: |
          cargo run --locked -- bisect proxy-before-facts --good v2.23.0 --bad v2.24.0 --json |
            tail -n 1 | jq --exit-status '.commit | startswith("c2e3071a3")'

  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: .ci/check-install scale-limit-ansible-host-only --ref v2.26.0 --ref v2.26.1 --jobs 2
