#!/usr/bin/env bash
# Installs the checker of .github/workflows.
set -euo pipefail
cd "$(dirname "$0")/../.."

prefix="$PWD/.tools/actionlint"
[ -x "$prefix/bin/actionlint" ] ||
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge actionlint=1.7.12
mkdir -p .tools/bin
ln -sf "$prefix/bin/actionlint" .tools/bin/
