#!/bin/bash
# PID 1 of one edge machine's namespaces. Connects the machine to BRIDGE in the router's network namespace, which is
# open on descriptor 3.
set -euo pipefail
mount -t tmpfs tmpfs /run
touch hosts
mount --bind hosts /etc/hosts
# Resolve names from /etc/hosts only, so that no lookup waits for an unreachable name server.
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
# When Keelson runs as root, so does the machine, and the root user id is enough to write to these kernel files. Make
# them read-only or hide them. /proc/sys/net stays writable, because it belongs to the machine's network namespace.
mount --bind /proc/sys/net /proc/sys/net
for path in /proc/sys /proc/sysrq-trigger /proc/irq /proc/bus; do
  [[ ! -e $path ]] || { mount --rbind "$path" "$path" && mount -o remount,bind,ro "$path"; }
done
for path in /sys /proc/sys/fs/binfmt_misc; do
  [[ ! -e $path ]] || mount -t tmpfs -o ro tmpfs "$path"
done
# For the same reason, replace /dev to hide the host's disks and its watchdog.
mkdir /run/dev
mount -t tmpfs -o mode=755 tmpfs /run/dev
for device in null zero random urandom; do
  touch "/run/dev/$device"
  mount --bind "/dev/$device" "/run/dev/$device"
done
cp --no-dereference /dev/{fd,stdin,stdout,stderr} /run/dev
mkdir /run/dev/shm
mount --rbind /run/dev /dev
echo ready

# Power off when standard input closes. The link goes down first, so that peers see a sudden loss. Then the processes
# are killed, then the link is deleted, and only then are the namespaces destroyed.
read -r _ || true
nsenter --net="$outside" ip link set "$LINK" down
(($$ == 1)) || exit 1
kill -KILL -1 2>/dev/null || true
for _ in {1..100}; do
  processes=(/proc/[0-9]*)
  ((${#processes[@]} > 1)) || break
  sleep 0.02
done
ip link delete eth0
