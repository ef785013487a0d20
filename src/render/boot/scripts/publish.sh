#!/bin/bash
# Keeps a working join token and admin kubeconfig in SSM. Every control plane runs it on a timer.
set -euo pipefail
# shellcheck source=common.sh
. /opt/keelson/common.sh

export KUBECONFIG=/etc/kubernetes/admin.conf
# The id of the last token, which is its public half.
PUBLISHED=/run/keelson/published

# A token lasts two hours and is replaced after half of one, or at once if it was deleted. Looking costs no call to AWS.
if [[ -s $PUBLISHED ]]; then
  end=$(kubectl --request-timeout 10s --namespace kube-system get secret "bootstrap-token-$(<"$PUBLISHED")" \
    --ignore-not-found --output 'jsonpath={.data.expiration}' | openssl base64 -d -A)
  if [[ -n $end ]] && (($(date --date "$end" +%s) - EPOCHSECONDS > 90 * 60)); then exit; fi
fi

put_parameter "$ADMIN_PARAMETER" <"$KUBECONFIG"
token=$(kubeadm token create --kubeconfig "$KUBECONFIG" --ttl 2h --description keelson)
hash=$(openssl x509 -in /etc/kubernetes/pki/ca.crt -noout -pubkey | openssl pkey -pubin -outform der | sha256sum)
jq -Rc --arg hash "sha256:${hash%% *}" '{token: ., caHash: $hash}' <<<"$token" | put_parameter "$JOIN_PARAMETER"
mkdir -p "${PUBLISHED%/*}"
echo "${token%%.*}" >"$PUBLISHED"
