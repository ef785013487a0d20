#!/bin/bash
# Turns a new machine into a node. cloud-init runs it once.
set -euo pipefail
exec > >(tee -a /var/log/keelson-boot.log) 2>&1

# shellcheck source=common.sh
. /opt/keelson/common.sh
# shellcheck source=install.sh
. /opt/keelson/install.sh
# shellcheck source=/dev/null
. "/opt/keelson/$ROLE.sh"

as_node() { kubectl --kubeconfig /etc/kubernetes/kubelet.conf --request-timeout 10s "$@"; }

report() { as_node annotate --overwrite node "$INSTANCE_ID" "$BOOT_ANNOTATION=$1"; }

on_exit() {
  local status=$?
  ((status != 0)) || return 0
  reason=${reason:-"$stage ended with status $status"}
  echo "$BOOT_FAILED: $reason"
  if [[ -e /etc/kubernetes/kubelet.conf ]]; then report "failed: $reason" || true; fi
}

download_step() {
  local url checksum
  read -r checksum url <"$1"
  curl --fail --silent --show-error --location --globoff --max-time 120 --output "$2" "$url"
}

run_post_boot() {
  local step script checksum
  for step in /etc/keelson/post-boot/*; do
    [[ -e $step ]] || break
    script=${step%.url}
    stage="postBoot step $((10#${script##*/}))"
    if [[ $step == *.url ]]; then
      retry 300 "download $stage" download_step "$step" "$script"
      read -r checksum _ <"$step"
      sha256sum --check --status <<<"$checksum  $script" || give_up "the download of $stage has another checksum"
      chmod 700 "$script"
    fi
    log "running $stage"
    if cmp --silent --bytes 2 "$script" - <<<'#!'; then "$script"; else bash -e "$script"; fi </dev/null
  done
}

trap on_exit EXIT
export HOME=/root

stage="installing packages"
install_node
stage="joining the cluster"
retry 120 "read the instance's identity" metadata instance-id >/dev/null
INSTANCE_ID=$(metadata instance-id)
enter_cluster
# kubeadm is done a moment before the kubelet has made the Node.
retry 300 "find this machine's Node" as_node get node "$INSTANCE_ID" --output name
run_post_boot
retry 300 "mark the node as booted" report "done"
log "done"
