#!/bin/bash
# Runs a libvirtd that has nothing of this computer's. This is the first process of its namespaces, so nothing in them
# outlives it. Its files are in the working folder. BRIDGE is a bridge that the cluster file takes for granted.
set -euo pipefail
mkdir -p var/{lib/libvirt/images,lib/misc,log,cache,tmp} etc
ln -sfn /run var/run
cat >etc/qemu.conf <<END
user = "root"
group = "root"
security_driver = "none"
cgroup_controllers = []
namespaces = []
remember_owner = 0
stdio_handler = "file"
END
printf 'auth_unix_rw = "none"\nauth_unix_ro = "none"\n' >etc/libvirtd.conf
# libvirt looks these up before it reads its configuration.
{ cat /etc/passwd && echo 'libvirt-qemu:x:64055:64055::/:/bin/false'; } >passwd
{ cat /etc/group && printf '%s:x:64055:\n' libvirt-qemu kvm; } >group
mount --bind passwd /etc/passwd
mount --bind group /etc/group
mount --bind etc /etc/libvirt
mount --bind var /var
mount -t tmpfs tmpfs /run
# That of this network namespace.
mount -t sysfs sysfs /sys
ip link set lo up
[[ -z $BRIDGE ]] || ip link add name "$BRIDGE" up type bridge
# Bash stays the first process, because somebody must reap the QEMUs that libvirtd has probed.
nice libvirtd &
while [[ -n $(jobs -pr) && -e passwd && ! -e stop ]]; do sleep 0.1; done

# The lab is told to stop, or its folder is gone. The guests end one at a time, then their networks, and then libvirtd.
virsh() { timeout 30 virsh --quiet --connect qemu:///system "$@" || true; }
for guest in $(virsh list --name); do virsh destroy "$guest"; done
for network in $(virsh net-list --name); do virsh net-destroy "$network"; done
kill %1
wait
