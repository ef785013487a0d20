#!/bin/bash
# The first process of the edge lab's namespaces, which are its router's. It has no way out. It runs its arguments.
set -euo pipefail
ip link set lo up
ip address add "$LAB_ADDRESS/32" dev lo
# Not by exec: the first process must reap orphans, and Node does not.
"$@"
exit
