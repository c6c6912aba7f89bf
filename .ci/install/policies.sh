#!/usr/bin/env bash
# Installs Redis and an OpenID provider, for the tests of shared limits and of the login.
set -euo pipefail
cd "$(dirname "$0")/../.."

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
missing=()
command -v redis-server >/dev/null || missing+=(redis-server)
command -v npm >/dev/null || missing+=(nodejs npm)
if [ ${#missing[@]} -gt 0 ]; then
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install --yes --no-install-recommends "${missing[@]}"
fi

[ -d .tools/openid/node_modules/oidc-provider ] ||
    npm install --silent --ignore-scripts --prefix .tools/openid oidc-provider@9.16.1
