#!/bin/bash
# Runs one machine, as the first process of mount and PID namespaces of its own. It runs in the folder of the machine's
# disk, whose links lower0, lower1… are the image's layers from the top down. The end of its input is the power button.
set -euo pipefail

# All that systemd-nspawn needs is gathered in a /run of its own, so that it leaves nothing in the host's.
mkdir -p upper work run containerd kubelet cni lab
# They are new, or from the first release, whose machines had no user namespace.
[[ ! -O cni ]] || chown --recursive --no-dereference "$ROOT_UID:$ROOT_UID" containerd kubelet cni
mount -t tmpfs tmpfs run
mkdir run/root run/disk run/sys
layers=$(printf '%s:' lower*)
# The first boot gives every file to the machine's own users. With metacopy, that copies no content.
mount -t overlay overlay -o "lowerdir=${layers%:},upperdir=upper,workdir=work,metacopy=on" run/root
mount --bind . run/disk
# In a user namespace, a pod can mount a sysfs only where a whole one is in sight.
mount -t sysfs sysfs run/sys
mount --rbind run /run

# kubeadm's preflight reads the kernel's configuration.
kernel=/boot/config-$(uname -r)
[[ -e $kernel ]] || kernel=

(
  while read -r cgroup; do echo 0 >"$cgroup/cgroup.procs"; done <<<"$CGROUPS"
  # Under cgroup v1, systemd-nspawn hands over only systemd's own hierarchy.
  ((SYSTEMD_NSPAWN_UNIFIED_HIERARCHY)) || while read -r cgroup; do
    chown "$ROOT_UID:$ROOT_UID" "$cgroup" "$cgroup/cgroup.procs"
  done <<<"$CGROUPS"
  # The runtime's folders are plain ones, because overlayfs cannot write to itself.
  exec systemd-nspawn --quiet --directory /run/root --machine "$NAME" --register=no --keep-unit --settings=no \
    --console=read-only --resolv-conf=off --timezone=off --link-journal=no --kill-signal=SIGRTMIN+14 \
    --private-users="$ROOT_UID:65536" --private-users-ownership=chown \
    --network-veth-extra="$LINK:eth0" --setenv=ADDRESS="$ADDRESS" --setenv=ROUTER="$LAB_ADDRESS" \
    --capability=CAP_IPC_LOCK --drop-capability="$WITHHELD_CAPABILITIES" \
    --system-call-filter=@keyring --system-call-filter='~@reboot @module @clock @raw-io @swap acct syslog vhangup' \
    --bind=/run/disk/containerd:/var/lib/containerd --bind=/run/disk/kubelet:/var/lib/kubelet \
    --bind=/run/disk/cni:/etc/cni/net.d --bind-ro=/run/disk/lab:/etc/lab --bind=/run/sys:/run/lab-sysfs \
    ${kernel:+"--bind-ro=$kernel"} /usr/local/sbin/lab-init
) </dev/null &
runs() { grep -qx "$machine" <<<"$(jobs -pr)"; }
machine=$!

while runs && ! ip link set "$LINK" up 2>/dev/null; do sleep 0.05; done
! runs || ip route replace "$ADDRESS/32" dev "$LINK" src "$LAB_ADDRESS"

cat <&0 >/dev/null &
status=0
wait -n || status=$?
runs || exit "$status"

# The first signal has systemd end every process and power off. After a second, systemd-nspawn kills what is left. Either
# way it has waited for the last process, and has removed the link, before this script's namespaces go.
kill %1
for _ in {1..30}; do if runs; then sleep 0.1; fi; done
! runs || kill %1
wait "$machine"
