name: weekly

on:
  schedule:
    - cron: "41 3 * * 0"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  real:
    strategy:
      fail-fast: false
      matrix:
        source: [upstream, packages]
        command:
          - run real-scale-upgrade
          - run scale-limit-ansible-host-only --ref v2.26.0 --ref v2.26.1 --kubernetes real --kube-version 1.30.3
          - compare-tiers scale --ref v2.31.0 --kube-version 1.34.3
          - compare-tiers upgrade --ref v2.30.0 --kube-version 1.33.4,1.34.3
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      RESPRAY_REAL_SOURCE: ${{ matrix.source }}
      RESPRAY_CACHE: ${{ github.workspace }}/cache
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: sudo modprobe --all br_netfilter overlay
      - run: cargo run --locked -- doctor
      - run: cargo run --locked -- ${{ matrix.command }}
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: evidence-${{ strategy.job-index }}
          path: cache/runs

  hunt:
    strategy:
      fail-fast: false
      matrix:
        partition: [1, 2, 3, 4, 5, 6, 7, 8]
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - run: cargo run --locked -- hunt --ref master --for 2h --seed ${{ github.run_number }} --partition ${{ matrix.partition }}/8 -o found
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: findings-${{ matrix.partition }}
          path: found
