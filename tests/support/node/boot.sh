#!/usr/bin/env bash
# The first process of the node's namespaces. It takes image archives, and runs in the node's folder.
# A line on its input says that the API server is up. When the input closes, the whole node ends.
set -euo pipefail
[ $$ = 1 ] || { echo "this changes mounts, so it runs only in namespaces of its own" >&2; exit 1; }

start() { "$@" >>"$1.log" 2>&1 </dev/null & }

# The machine's kernel settings and control groups are read-only from here on.
mount --make-rshared /
for place in /proc/sys/{kernel,vm,fs}; do mount --bind -o ro "$place" "$place"; done
for place in $(findmnt --noheadings --list --types cgroup,cgroup2 --output TARGET); do
    mount -o remount,bind,ro "$place"
done
# The kubelet insists on these values, so it is shown files that hold them.
echo 1 >one
echo 10 >ten
mount --bind one /proc/sys/kernel/panic_on_oops
mount --bind one /proc/sys/vm/overcommit_memory
mount --bind ten /proc/sys/kernel/panic
mount --bind /dev/null /dev/kmsg
# Images and containers take about 3 GiB of memory, and go with the node. Pods' logs stay.
for place in /run /var/lib; do mount -t tmpfs tmpfs "$place"; done
mkdir log
mount --bind log /var/log
hostname node

# These belong to the node's own network namespace.
for setting in ipv4/ip_forward ipv6/conf/all/forwarding bridge/bridge-nf-call-ip{,6}tables; do
    echo 1 >"/proc/sys/net/$setting"
done

# Without control groups, runc must be told not to mind.
printf '#!/bin/sh\nexec runc --rootless=true "$@"\n' >runtime
chmod +x runtime
start containerd --config containerd.toml
for archive in "$@"; do
    ctr --connect-timeout 60s --namespace k8s.io images import "$archive"
done

read -r
start kube-controller-manager --kubeconfig=admin.kubeconfig --leader-elect=false --secure-port=0 \
    --kube-api-qps=200 --kube-api-burst=400 --root-ca-file=pki/authority.crt \
    --service-account-private-key-file=pki/kube-apiserver.key
start kube-scheduler --kubeconfig=admin.kubeconfig --leader-elect=false --secure-port=0
start kubelet --kubeconfig=admin.kubeconfig --config=kubelet.json --node-ip="$NODE_ADDRESSES"
start kube-proxy --kubeconfig=admin.kubeconfig --proxy-mode=nftables --cluster-cidr="$POD_RANGES" \
    --oom-score-adj=0 --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 \
    --conntrack-tcp-timeout-close-wait=0
start coredns -conf Corefile
read -r || true
