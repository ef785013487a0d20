#!/bin/bash
# Runs first in the node lab's namespaces. Joins the lab's cgroups, which CGROUPS lists one per line, enables forwarding
# between the machines, and then executes its arguments.
set -euo pipefail

while read -r cgroup; do echo 0 >"$cgroup/lab/cgroup.procs"; done <<<"$CGROUPS"
echo 1 >/proc/sys/net/ipv4/ip_forward
exec "$@"
