#!/usr/bin/env bash
# Installs Go, which builds the Wasm plugin in tests/interop/plugins. That takes version 1.24 or later.
# It also fetches Gateway API's definitions for tests/cluster and tests/node.
set -euo pipefail
cd "$(dirname "$0")/../.."

minor=$(go env GOVERSION 2>/dev/null | cut -d. -f2 || true)
if [ "${minor:-0}" -lt 24 ]; then
    prefix="$PWD/.tools/go"
    [ -x "$prefix/bin/go" ] ||
        micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge go-nocgo=1.25
    mkdir -p .tools/bin
    ln -sf "$prefix/bin/go" .tools/bin/
fi
