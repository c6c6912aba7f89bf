#!/usr/bin/env bash
# Builds Pebble, a small ACME authority, and its DNS server. Debian's is too old to give renewal hints.
set -euo pipefail
cd "$(dirname "$0")/../.."

module=github.com/letsencrypt/pebble/v2
version=v2.10.3
GOBIN="$PWD/.tools/bin" go install "$module/cmd/pebble@$version" "$module/cmd/pebble-challtestsrv@$version"
