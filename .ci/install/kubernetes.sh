#!/usr/bin/env bash
# Installs Kubernetes, etcd and Helm for tests/cluster and tests/node, and `ip` for their network namespaces.
set -euo pipefail
cd "$(dirname "$0")/../.."

prefix="$PWD/.tools/kubernetes"
packages=(etcd=3.4.16 kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-helm=4.2.0)

if [ "$(cat "$prefix/.installed" 2>/dev/null)" != "${packages[*]}" ]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}"
    echo "${packages[*]}" >"$prefix/.installed"
fi
mkdir -p .tools/bin
for program in etcd etcdctl kube-{apiserver,controller-manager,scheduler,proxy} kubelet kubectl helm; do
    ln -sf "$prefix/bin/$program" .tools/bin/
done

if ! command -v ip >/dev/null; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 install --yes iproute2
fi
