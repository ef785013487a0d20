#!/bin/bash
# Sends whatever leaves the VPC, whose range is the argument, through the first interface. Only that one has a public or
# carrier address, and Cilium may route a pod's traffic through the interface that has the pod's address (priority 111).
set -euo pipefail
[[ -n $(ip -4 rule show priority 105) ]] || ip -4 rule add not to "$1" lookup main priority 105
