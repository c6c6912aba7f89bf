name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0  # the upgrade test builds the last release
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba
      - name: Load the module that filters bridged traffic, for the node's Services
        run: sudo modprobe br_netfilter
      # .ci/run wants Debian, and root for its namespaces. /tmp is a volume because overlays do not nest.
      - name: Lint and test
        run: >-
          docker run --rm --privileged --volume /tmp
          --volume "$RUNNER_TEMP/micromamba:/usr/local/bin/micromamba"
          --volume "$PWD:/source" --workdir /source debian:bookworm
          sh -c 'apt-get update && apt-get install --yes ca-certificates git make openssl python3-venv && .ci/run'
