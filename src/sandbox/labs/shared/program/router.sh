#!/bin/bash
# PID 1 of a lab's namespaces, which act as its router. Runs its arguments as a command. When this script exits, the
# kernel removes every machine, mount and interface of the lab.
set -euo pipefail

# The router has no default route, and no interfaces other than the links to its machines.
ip link set lo up
ip address add "$LAB_ADDRESS/32" dev lo

# Do not exec: PID 1 must reap orphans, and Node does not.
"$@"
exit
