#!/bin/bash
# Sets the MTU of the first interface to the argument, at every boot. DHCP offers 9001, and the link to the Region drops
# what is larger than its own.
set -euo pipefail
device=$(ip -4 -oneline route show default | grep -oPm 1 ' dev \K\S+')
ip link set dev "$device" mtu "$1"

# Or systemd-networkd would undo it with the next lease.
network=$(grep -oPs '^NETWORK_FILE=.*/\K[^/"]+' "/run/systemd/netif/links/$(<"/sys/class/net/$device/ifindex")") || exit 0
mkdir -p "/run/systemd/network/$network.d"
printf '[Link]\nMTUBytes=%s\n[DHCPv4]\nUseMTU=no\n' "$1" >"/run/systemd/network/$network.d/keelson.conf"
# On Ubuntu this runs before D-Bus does.
networkctl reload || systemctl --no-block try-restart systemd-networkd
