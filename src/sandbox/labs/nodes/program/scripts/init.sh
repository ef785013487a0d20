#!/bin/bash
# A machine's first process. It sets up the link, stands in for the host's kernel settings, and becomes systemd.
set -euo pipefail

rm -f /lab-reboot
ip -batch - <<END
link set eth0 up
address add $ADDRESS/32 dev eth0
route add $ROUTER/32 dev eth0
route add default via $ROUTER
END

# systemd-nspawn mounts the controllers of cgroup v1 read-only. They are rooted at this machine's own cgroup.
for hierarchy in $(findmnt --noheadings --list --types cgroup --output TARGET); do
  mount -o remount,bind,rw "$hierarchy"
done

# The network's settings belong to this machine. Of the host's, those that the kubelet and common postBoot steps set
# are copies, which can be written to and mean nothing. The rest stay read-only.
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,rw /proc/sys/net
mkdir -p /run/lab
for setting in vm fs kernel/{keys,panic,panic_on_oops,pid_max}; do
  copy=/run/lab/${setting##*/}
  # Some cannot be read.
  cp -r "/proc/sys/$setting" "$copy" 2>/dev/null || true
  mount --bind "$copy" "/proc/sys/$setting"
done
head -n 1 /proc/swaps >/run/lab/swaps
mount --bind /run/lab/swaps /proc/swaps
ln -s null /dev/kmsg

mount --make-rshared /
exec /usr/lib/systemd/systemd
