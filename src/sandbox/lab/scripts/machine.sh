#!/bin/bash
# Boots one machine, as the first process of mount, network and PID namespaces of its own. It runs in the folder of
# the machine's disk, whose links lower0, lower1… are the image's layers from the top down.
set -euo pipefail

ip link add eth0 type veth peer name "$LINK" netns ../../router
nsenter --net=../../router ip -batch - <<END
link set $LINK up
route replace $ADDRESS/32 dev $LINK src $LAB_ADDRESS
END
ip -batch - <<END
link set lo up
link set eth0 up
address add $ADDRESS/32 dev eth0
route add $LAB_ADDRESS/32 dev eth0
route add default via $LAB_ADDRESS
END

# All that systemd-nspawn needs is gathered in a /run of its own, so that it leaves nothing in the host's.
mkdir -p upper work run containerd kubelet cni lab
mount -t tmpfs tmpfs run
mkdir run/root run/disk
layers=$(printf '%s:' lower*)
mount -t overlay overlay -o "lowerdir=${layers%:},upperdir=upper,workdir=work" run/root
mount --bind . run/disk
mount --rbind run /run

# kubeadm's preflight reads the kernel's configuration.
kernel=/boot/config-$(uname -r)
[[ -e $kernel ]] || kernel=

(
  while read -r cgroup; do echo 0 >"$cgroup/cgroup.procs"; done <<<"$CGROUPS"
  # The runtime's folders are plain ones, because overlayfs cannot write to itself.
  exec systemd-nspawn --quiet --directory /run/root --machine "$NAME" --register=no --keep-unit --settings=no \
    --console=read-only --resolv-conf=off --timezone=off --link-journal=no \
    --capability=CAP_NET_ADMIN,CAP_IPC_LOCK --system-call-filter='@keyring bpf' \
    --bind=/run/disk/containerd:/var/lib/containerd --bind=/run/disk/kubelet:/var/lib/kubelet \
    --bind=/run/disk/cni:/etc/cni/net.d --bind-ro=/run/disk/lab:/etc/lab ${kernel:+"--bind-ro=$kernel"} \
    /usr/local/sbin/lab-init
)
exit
