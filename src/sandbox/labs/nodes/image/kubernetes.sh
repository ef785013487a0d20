#!/bin/bash
# Builds the part of the node image that belongs to one Kubernetes version:
#   packages/  kubeadm, kubectl and the kubelet, with the names and layout of the upstream Kubernetes packages
#   release/   the same programs as release files, with their checksums
#   baked/     a layer on the base system, with those packages and containerd installed
#   images/    the control plane's container images
#   network/   kube-proxy
# The arguments are the Kubernetes binaries, as NAME=PATH. VERSION becomes the packages' version.
# A component's image starts with the wrapper COMPONENT.sh, if there is one beside this script.
# shellcheck source=common.sh
. "${0%/*}/common.sh"

declare -A programs
for argument; do programs[${argument%%=*}]=${argument#*=}; done

# package NAME DEPENDS  Builds a Debian package from that program and the contents of scratch/NAME/.
package() {
  install -D "${programs[$1]}" "release/$1"
  install -D "release/$1" "scratch/$1/usr/bin/$1"
  install -D -m 644 /dev/stdin "scratch/$1/DEBIAN/control" <<END
Package: $1
Version: $VERSION-1.1
Architecture: $(chroot mnt dpkg --print-architecture)
Depends: $2
Maintainer: Keelson
Description: Kubernetes' $1, for Keelson's lab
END
  chroot mnt dpkg-deb -Znone --build "/out/scratch/$1" /out/packages
}

say "packaging Kubernetes $VERSION"
enter_tools
mkdir packages
install -D -m 644 "${0%/*}/kubelet.service" scratch/kubelet/usr/lib/systemd/system/kubelet.service
install -D -m 644 "${0%/*}/kubeadm.service" scratch/kubeadm/usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf
package kubeadm libc6
package kubectl libc6
package kubelet "iptables, mount, util-linux"
install -D "${programs["kube-proxy"]}" network/kube-proxy
install "${0%/*}/ecr-credential-provider" release/
for file in release/*; do sha256sum <"$file" | cut -c 1-64 >"$file.sha256"; done

for component in kube-apiserver kube-controller-manager kube-scheduler; do
  new_image
  install "${programs[$component]}" "scratch/fs/usr/local/bin/$component"
  if [[ -e ${0%/*}/$component.sh ]]; then
    add_busybox
    mv "scratch/fs/usr/local/bin/$component" scratch/fs/bin/
    install "${0%/*}/$component.sh" "scratch/fs/usr/local/bin/$component"
  fi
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
install release/ecr-credential-provider mnt/usr/local/bin/
rm -rf mnt/etc/apt/sources.list mnt/usr/sbin/policy-rc.d mnt/var/lib/apt/lists/*
unmount
