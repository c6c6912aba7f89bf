#!/usr/bin/env bash
# Unpacks Debian's Prometheus for tests/interop/test_prometheus.py. Installing it would start a server.
set -euo pipefail
cd "$(dirname "$0")/../.."

folder="$PWD/.tools/prometheus"
if [ ! -x "$folder/usr/bin/prometheus" ]; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    apt-cache show prometheus >/dev/null 2>&1 || "${as_root[@]}" apt-get -qq update
    mkdir -p "$folder"
    (cd "$folder" && apt-get -qq download prometheus && dpkg -x ./*.deb . && rm ./*.deb)
fi
mkdir -p .tools/bin
ln -sf "$folder/usr/bin/prometheus" "$folder/usr/bin/promtool" .tools/bin/
