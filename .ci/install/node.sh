#!/usr/bin/env bash
# Installs what tests/node needs besides Kubernetes itself: a container runtime, DNS, tools to build images,
# and systemd-analyze.
set -euo pipefail
cd "$(dirname "$0")/../.."

packages=(containerd runc containernetworking-plugins nftables iptables buildah mmdebstrap gcc libc6-dev git systemd)
if ! dpkg --status "${packages[@]}" >/dev/null 2>&1; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install --yes --no-install-recommends "${packages[@]}"
fi

prefix="$PWD/.tools/coredns"
[ -x "$prefix/bin/coredns" ] ||
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge coredns=1.8.4
mkdir -p .tools/bin
ln -sf "$prefix/bin/coredns" .tools/bin/
