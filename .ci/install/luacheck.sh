#!/usr/bin/env bash
# Installs luacheck, for `make lint`.
set -euo pipefail

if command -v luacheck >/dev/null; then
    exit 0
fi
apt=(apt-get -qq -o DPkg::Lock::Timeout=300)
[ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
"${apt[@]}" update
"${apt[@]}" install --yes --no-install-recommends lua-check
