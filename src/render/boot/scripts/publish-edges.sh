#!/bin/bash
# Keeps a token in SSM for the ServiceAccount of each edge. A token lasts a day, and is replaced after an hour.
set -euo pipefail
# shellcheck source=common.sh
. /opt/keelson/common.sh

kubectl=(kubectl --kubeconfig /etc/kubernetes/admin.conf --request-timeout 10s --namespace kube-system)
accounts=$("${kubectl[@]}" get serviceaccounts --selector "$EDGE_LABEL" --output json |
  jq -r --arg key "$EDGE_LABEL" '.items[].metadata | "\(.uid) \(.name) \(.labels[$key])"')

while read -r uid account edge; do
  stamp=/run/keelson/token-$uid
  [[ -n $uid ]] || continue
  if [[ -s $stamp ]] && ((EPOCHSECONDS - $(<"$stamp") < 3600)); then continue; fi
  token=$("${kubectl[@]}" create token "$account" --duration 24h </dev/null)
  printf %s "$token" | put_parameter "$EDGE_TOKEN_FOLDER/$edge"
  echo "$EPOCHSECONDS" >"$stamp"
done <<<"$accounts"
