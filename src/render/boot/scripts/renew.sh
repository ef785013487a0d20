#!/bin/bash
# Renews kubeadm's one-year certificates when they have 120 days left, or as many as the argument says. Each member
# does so a week after the one before it.
set -euo pipefail
# shellcheck source=common.sh
. /opt/keelson/common.sh

CERTIFICATE=/etc/kubernetes/pki/apiserver-kubelet-client.crt
UNFINISHED=/var/lib/keelson/renewing

if [[ -e $UNFINISHED ]] || ! openssl x509 -in "$CERTIFICATE" -noout -checkend $(((${1:-127} - 7 * MEMBER) * 86400)) >/dev/null; then
  install -D /dev/null "$UNFINISHED"
  kubeadm certs renew all
  # The kubelet starts them again. etcd reads its certificates anew at each connection.
  pkill --full '^kube-(apiserver|controller-manager|scheduler) .*/etc/kubernetes/' || true
  rm -f "$UNFINISHED" /run/keelson/published
  log "renewed the certificates"
fi

end=$(openssl x509 -in "$CERTIFICATE" -noout -enddate)
node=$(metadata instance-id)
retry 120 "tell the cluster when the certificates end" kubectl --kubeconfig /etc/kubernetes/kubelet.conf \
  --request-timeout 10s annotate --overwrite node "$node" "$EXPIRY_ANNOTATION=${end#*=}" >/dev/null
