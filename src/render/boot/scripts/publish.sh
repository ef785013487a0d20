#!/bin/bash
# Keeps a working join token and admin kubeconfig in SSM. Every control plane runs it on a timer.
set -euo pipefail
# shellcheck source=common.sh
. /opt/keelson/common.sh

put_parameter "$ADMIN_PARAMETER" </etc/kubernetes/admin.conf

# A token outlasts four runs of the timer, so a few may fail.
token=$(kubeadm token create --kubeconfig /etc/kubernetes/admin.conf --ttl 2h --description keelson)
hash=$(openssl x509 -in /etc/kubernetes/pki/ca.crt -noout -pubkey | openssl pkey -pubin -outform der | sha256sum)
jq -Rc --arg hash "sha256:${hash%% *}" '{token: ., caHash: $hash}' <<<"$token" | put_parameter "$JOIN_PARAMETER"
