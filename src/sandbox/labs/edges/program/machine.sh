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
# When Keelson runs as root, so does the machine, and these files ask for nothing else. The network's are its own.
mount --bind /proc/sys/net /proc/sys/net
for path in /proc/sys /proc/sysrq-trigger /proc/irq /proc/bus; do
  [[ ! -e $path ]] || { mount --rbind "$path" "$path" && mount -o remount,bind,ro "$path"; }
done
for path in /sys /proc/sys/fs/binfmt_misc; do
  [[ ! -e $path ]] || mount -t tmpfs -o ro tmpfs "$path"
done
# The same goes for the computer's disks and its watchdog.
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

# The end of its input is the power button. To the others the machine is lost at once. Its processes end before its
# link is removed, and both before its namespaces go.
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
