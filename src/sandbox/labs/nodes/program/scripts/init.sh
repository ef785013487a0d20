#!/bin/bash
# PID 1 of a machine. Configures the network link, masks the host's kernel settings with copies, and executes systemd.
set -euo pipefail

rm -f /lab-reboot
ip -batch - <<END
link set eth0 up
address add $ADDRESS/32 dev eth0
route add $ROUTER/32 dev eth0
route add default via $ROUTER
END

# systemd-nspawn mounts the cgroup v1 controllers read-only. Making them writable is safe, because each mount is rooted
# at this machine's own cgroup.
for hierarchy in $(findmnt --noheadings --list --types cgroup --output TARGET); do
  mount -o remount,bind,rw "$hierarchy"
done

# The net.* sysctls belong to this machine. The host-wide sysctls that the kubelet and common postBoot steps set are
# replaced by writable copies, which have no effect. All other sysctls stay read-only.
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,rw /proc/sys/net
mkdir -p /run/lab
for setting in vm fs kernel/{keys,panic,panic_on_oops,pid_max}; do
  copy=/run/lab/${setting##*/}
  # Some sysctls are not readable.
  cp -r "/proc/sys/$setting" "$copy" 2>/dev/null || true
  mount --bind "$copy" "/proc/sys/$setting"
done
head -n 1 /proc/swaps >/run/lab/swaps
mount --bind /run/lab/swaps /proc/swaps
ln -s null /dev/kmsg

mount --make-rshared /
exec /usr/lib/systemd/systemd
