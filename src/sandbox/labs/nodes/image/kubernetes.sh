#!/bin/bash
# Builds the part of the node image that belongs to one Kubernetes version:
#   packages/  kubeadm, kubectl and the kubelet, with the names and layout of the upstream Kubernetes packages
#   baked/     a layer on the base system, with those packages and containerd installed
#   images/    the control plane's container images
#   network/   kube-proxy
# SERVER and CLIENT are the directories that hold the Kubernetes binaries. VERSION becomes the packages' version.
# shellcheck source=common.sh
. "${0%/*}/common.sh"

# package NAME PROGRAM DEPENDS  Builds a Debian package from PROGRAM and the contents of scratch/NAME/.
package() {
  install -D "$2" "scratch/$1/usr/bin/$1"
  install -D -m 644 /dev/stdin "scratch/$1/DEBIAN/control" <<END
Package: $1
Version: $VERSION-1.1
Architecture: $(chroot mnt dpkg --print-architecture)
Depends: $3
Maintainer: Keelson
Description: conda-forge's $1, for Keelson's lab
END
  chroot mnt dpkg-deb -Znone --build "/out/scratch/$1" /out/packages
}

say "packaging Kubernetes $VERSION"
enter_tools
mkdir packages
install -D -m 644 "${0%/*}/kubelet.service" scratch/kubelet/usr/lib/systemd/system/kubelet.service
install -D -m 644 "${0%/*}/kubeadm.service" scratch/kubeadm/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf
package kubeadm "$SERVER/kubeadm" libc6
package kubectl "$CLIENT/kubectl" libc6
package kubelet "$SERVER/kubelet" "iptables, mount, util-linux"
install -D -t network "$SERVER/kube-proxy"

for component in kube-apiserver kube-controller-manager kube-scheduler; do
  new_image
  install "$SERVER/$component" scratch/fs/usr/local/bin/
  pack_image "$component"
done
unmount

say "installing containerd and Kubernetes $VERSION"
overlay baked
mkdir scratch/debian
mount --bind "$SYSTEM/debian" mnt/out/scratch/debian
echo 'deb [signed-by=/etc/apt/keyrings/lab.asc] file:/out/scratch/debian ./' >mnt/etc/apt/sources.list
printf '#!/bin/sh\nexit 101\n' | install /dev/stdin mnt/usr/sbin/policy-rc.d
apt_in mnt -o APT::Sandbox::User=root update
packages=(packages/*.deb)
apt_in mnt -o APT::Sandbox::User=root install conntrack containerd jq "${packages[@]/#//out/}"
rm -rf mnt/etc/apt/sources.list mnt/usr/sbin/policy-rc.d mnt/var/lib/apt/lists/*
unmount
