#!/bin/bash
# The stock recipe for an HAProxy pair, in namespaces: VRRPv2, an advert and a process check each second, preemption.
# This script is PID 1 of its namespaces, and exits when it reads a line or its standard input closes. It needs the
# host's real root, because keepalived does not run its check script otherwise.
set -euo pipefail
mount -t tmpfs tmpfs /run
cd /run
ip link set lo up
ip link add subnet address 02:00:00:00:00:01 up type bridge
ip address add 10.77.0.1/24 dev subnet

# machine NAME OWN PEER PRIORITY
machine() {
  ip netns add "$1"
  ip link add name "$1" up master subnet type veth peer name eth0 netns "$1"
  ip -netns "$1" address add "10.77.0.$2/24" dev eth0
  ip -netns "$1" link set eth0 up
  printf 'defaults\n mode tcp\n timeout connect 2s\n timeout client 1m\n timeout server 1m\n' >"$1.cfg"
  printf 'listen web\n bind :80\n server one 10.77.0.1:8080\n' >>"$1.cfg"
  cat >"$1.conf" <<END
vrrp_script alive {
  script "/bin/sh -c 'test -e /proc/\$(cat /run/$1.pid)/exe'"
  interval 1
  fall 2
  rise 1
  weight 6
}
vrrp_instance edge {
  interface eth0
  virtual_router_id 1
  priority $4
  advert_int 1
  unicast_src_ip 10.77.0.$2
  unicast_peer {
    10.77.0.$3
  }
  virtual_ipaddress {
    10.77.0.100/32
  }
  track_script {
    alive
  }
}
END
  ip netns exec "$1" haproxy -D -p "/run/$1.pid" -f "$1.cfg"
  ip netns exec "$1" keepalived --vrrp -f "/run/$1.conf" -p "/run/$1.keepalived" -r "/run/$1.vrrp"
}

echo 'hosts: files' >nsswitch.conf
mount --bind nsswitch.conf /etc/nsswitch.conf
machine a 11 12 51
machine b 12 11 49
echo ready
read -r
