#!/bin/bash
# Builds the part of the node image that every Kubernetes version shares:
#   root/     the base system: Debian with cloud-init, and with neither a container runtime nor Kubernetes
#   tools/    a layer on the base system, with the build tools
#   edge/     a layer on the base system, with Node.js
#   debian/   an apt repository of the Debian packages that a boot script may install
#   gvisor/   an apt repository with gVisor
#   network/  the CNI plugins
#   images/   container images
# COREDNS is the path of the CoreDNS binary. MIRROR may name a Debian mirror.
SYSTEM=$PWD
# shellcheck source=common.sh
. "${0%/*}/common.sh"

say "fetching Debian 13"
debootstrap --variant=minbase --force-check-gpg trixie root ${MIRROR:+"$MIRROR"}
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin root/usr/sbin/policy-rc.d
cp --remove-destination /etc/hosts /etc/resolv.conf root/etc/
mkdir -p root/out

say "installing systemd and cloud-init"
mount -t proc -o ro proc root/proc
# Without openssh-client, cloud-init cannot make host keys.
apt_in root install systemd systemd-sysv dbus cloud-init openssh-client ca-certificates curl openssl \
  iproute2 kmod nftables procps
apt_in root clean

say "fetching containerd, gVisor and HAProxy"
apt_in root install --download-only age containerd conntrack haproxy iptables jq keepalived runsc
mkdir debian gvisor
mv root/var/cache/apt/archives/runsc_*.deb gvisor/
mv root/var/cache/apt/archives/*.deb debian/
umount root/proc

say "installing etcd and the build tools"
overlay tools
apt_in mnt install apt-utils busybox-static containernetworking-plugins etcd-client etcd-server gpg gpg-agent
apt_in mnt clean
inside gpg --batch --passphrase '' --quick-generate-key 'Keelson lab' rsa2048 sign never
unmount

say "installing Node.js"
overlay edge
apt_in mnt install nodejs
apt_in mnt clean
unmount

say "building the container images"
enter_tools
index debian
index gvisor dists/release
install -D -t network mnt/usr/lib/cni/{host-local,loopback,ptp}

new_image
add_busybox
pack_image busybox

new_image
add_busybox
add_program /usr/bin/etcd
add_program /usr/bin/etcdctl
add_program /usr/bin/etcdutl
install "${0%/*}/etcd.sh" scratch/fs/usr/local/bin/etcd
pack_image etcd

new_image
add_busybox
install "$COREDNS" scratch/fs/bin/coredns
install "${0%/*}/coredns.sh" scratch/fs/usr/local/bin/coredns
pack_image coredns
unmount

# Remove every trace of the build host from the base system.
rm -rf root/var/lib/apt/lists/* root/etc/{hostname,apt/sources.list} root/var/lib/dbus/machine-id root/usr/sbin/policy-rc.d
for file in hosts machine-id resolv.conf; do : >"root/etc/$file"; done
install -D -m 644 debian/Release.key root/etc/apt/keyrings/lab.asc
