name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    # Debian, because Ubuntu has Chromium only as a snap.
    container: golang:1.26-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the scripts need the last release, and the commit that the adapters require
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
        env:
          TAKT_NO_SHARED: "1" # the public logs are not in the repository

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: go test ./...
      - name: Measure
        if: ${{ !cancelled() }}
        run: |
          go build -o "$RUNNER_TEMP/" ./cmd/takt
          {
            echo '```'
            "$RUNNER_TEMP/takt" bench --rate 60,240 --duration 3s
            "$RUNNER_TEMP/takt" bench fleet --real-shape --duration 3s
            echo '```'
          } | tee -a "$GITHUB_STEP_SUMMARY"
