#!/bin/bash
# The first process of the lab's namespaces: when it ends, every machine, mount and interface of the lab goes.
# It runs its arguments. CGROUPS has the lab's cgroups, one to a line.
set -euo pipefail

while read -r cgroup; do echo 0 >"$cgroup/lab/cgroup.procs"; done <<<"$CGROUPS"

# This router has no interface but those of its machines, and no default route.
ip link set lo up
ip address add "$LAB_ADDRESS/32" dev lo
echo 1 >/proc/sys/net/ipv4/ip_forward

# Not by exec: the first process must reap orphans, and Node does not.
"$@"
exit
