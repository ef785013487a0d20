#!/bin/bash
# The first process of one edge machine's namespaces. It joins BRIDGE in those of the router, which are on descriptor 3.
set -euo pipefail
mount -t tmpfs tmpfs /run
touch hosts
mount --bind hosts /etc/hosts
# With only that file to go by, no look-up waits for a name server that is out of reach.
echo 'hosts: files' >nsswitch.conf
[[ ! -e /etc/nsswitch.conf ]] || mount --bind nsswitch.conf /etc/nsswitch.conf

outside=/proc/$$/fd/3
ip link add eth0 type veth peer name "$LINK" netns "$outside"
nsenter --net="$outside" ip link set "$LINK" master "$BRIDGE" up
ip -batch - <<END
link set lo up
link set eth0 up
address add $ADDRESS/${ROUTER#*/} dev eth0
route add default via ${ROUTER%/*}
END
echo ready
while true; do sleep 1000; done
