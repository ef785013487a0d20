# shellcheck shell=bash
# Installs the runtime and Kubernetes, unless the image has them.

apt_install() {
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l
  apt-get -q update
  apt-get -qy -o DPkg::Lock::Timeout=120 -o Dpkg::Options::=--force-confold \
    --no-install-recommends --allow-downgrades --allow-change-held-packages install "$@"
}

# add_repository NAME KEY_URL SOURCE...
add_repository() {
  curl --fail --silent --show-error --location --max-time 60 --create-dirs --output "/etc/apt/keyrings/$1.asc" "$2"
  chmod 755 /etc/apt/keyrings
  echo "deb [signed-by=/etc/apt/keyrings/$1.asc] ${*:3}" >"/etc/apt/sources.list.d/$1.list"
}

has() { command -v "$1" >/dev/null; }

install_tools() {
  if ! has curl || ! has jq || ! has openssl; then apt_install ca-certificates curl jq openssl; fi
}

# kubeadm must match the cluster, even where the kubelet is older. Each minor has a repository of its own.
install_kubernetes() {
  if has kubectl && [[ $(kubeadm version --output short 2>&1) == "v$KUBERNETES_VERSION" &&
    $(kubelet --version 2>&1) == "Kubernetes v$KUBELET_VERSION" ]]; then return; fi
  local series url
  for series in "${KUBERNETES_VERSION%.*}" "${KUBELET_VERSION%.*}"; do
    url=https://pkgs.k8s.io/core:/stable:/v$series/deb/
    add_repository "kubernetes-$series" "${url}Release.key" "$url" /
  done
  apt_install "kubeadm=$KUBERNETES_VERSION-*" "kubectl=$KUBERNETES_VERSION-*" "kubelet=$KUBELET_VERSION-*"
  apt-mark hold kubeadm kubectl kubelet
}

install_gvisor() {
  if has runsc && has containerd-shim-runsc-v1; then return; fi
  add_repository gvisor https://gvisor.dev/archive.key https://storage.googleapis.com/gvisor/releases release main
  apt_install runsc
}

pause_image() {
  kubeadm config images list --kubernetes-version "$KUBERNETES_VERSION" | grep /pause:
}

install_containerd() {
  has containerd || apt_install containerd
  local config=/etc/containerd/config.toml plugin=io.containerd.grpc.v1.cri before pause
  before=$(cat "$config" 2>/dev/null || true)
  # An image that is set up for Kubernetes keeps its own settings.
  if ! grep -Eq '^\s*SystemdCgroup\s*=\s*true' <<<"$before"; then
    pause=$(pause_image)
    mkdir -p "${config%/*}"
    cat >"$config" <<END
version = 2
[plugins."$plugin"]
sandbox_image = "$pause"
# Cilium puts its plugin here, and Debian's containerd would look in /usr/lib/cni.
[plugins."$plugin".cni]
bin_dir = "/opt/cni/bin"
[plugins."$plugin".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
[plugins."$plugin".containerd.runtimes.runc.options]
SystemdCgroup = true
END
  fi
  if [[ $GVISOR == true ]] && ! grep -q 'runtimes\.runsc' "$config"; then
    grep -Eq '^\s*version\s*=\s*2' "$config" || plugin=io.containerd.cri.v1.runtime
    printf '\n[plugins."%s".containerd.runtimes.runsc]\nruntime_type = "io.containerd.runsc.v1"\n' "$plugin" >>"$config"
  fi
  [[ $(<"$config") == "$before" ]] || systemctl restart containerd
  systemctl enable --now containerd
}

install_cri-o() {
  local url=https://download.opensuse.org/repositories/isv:/cri-o:/stable:/v${KUBELET_VERSION%.*}/deb/ runsc shim
  if ! has crio; then
    add_repository cri-o "${url}Release.key" "$url" /
    apt_install cri-o
  fi
  if [[ $GVISOR == true ]]; then
    runsc=$(command -v runsc)
    shim=$(command -v containerd-shim-runsc-v1)
    mkdir -p /etc/crio/crio.conf.d
    printf 'binary_name = "%s"\ngrouping = true\n' "$runsc" >/etc/crio/runsc.toml
    cat >/etc/crio/crio.conf.d/50-gvisor.conf <<END
[crio.runtime.runtimes.runsc]
runtime_type = "vm"
runtime_path = "$shim"
runtime_root = "/run/runsc"
runtime_config_path = "/etc/crio/runsc.toml"
END
  fi
  systemctl enable crio
  systemctl restart crio
}

install_node() {
  printf '%s\n' overlay br_netfilter >/etc/modules-load.d/kubernetes.conf
  modprobe overlay
  modprobe br_netfilter
  echo 'net.ipv4.ip_forward = 1' >/etc/sysctl.d/90-kubernetes.conf
  sysctl --quiet --load /etc/sysctl.d/90-kubernetes.conf

  retry 600 "install curl and jq" install_tools
  retry 600 "install Kubernetes $KUBERNETES_VERSION" install_kubernetes
  if [[ $GVISOR == true ]]; then retry 600 "install gVisor" install_gvisor; fi
  retry 600 "install $RUNTIME" "install_$RUNTIME"
  systemctl enable kubelet
}
