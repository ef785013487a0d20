#!/bin/bash
# Brings an edge machine in line with its configuration in the bucket. systemd runs it at each boot and until it
# succeeds, and `keelson up` runs it after a change. Traffic never depends on it.
# shellcheck source-path=SCRIPTDIR/../scripts
set -euo pipefail
# shellcheck source=common.sh
. /opt/keelson/common.sh
# shellcheck source=apt.sh
. /opt/keelson/apt.sh

NODE=/opt/keelson/node
AGENT=/opt/keelson/agent.mjs
work=$(mktemp -d /opt/keelson/download.XXXXXX)
trap 'rm -rf "$work"' EXIT

install_packages() {
  local missing=()
  [[ -x $PROXY_PROGRAM ]] || missing+=("$PROXY_PACKAGE")
  systemctl cat "$VRRP_UNIT" >/dev/null 2>&1 || missing+=("$VRRP_PACKAGE")
  has nft || missing+=(nftables)
  has conntrack || missing+=(conntrack)
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

install_node() {
  if [[ -x $NODE ]]; then return; fi
  if node --eval 'process.exit(Number(!process.getBuiltinModule))' 2>/dev/null; then
    ln -sf "$(command -v node)" "$NODE"
    return
  fi
  curl --fail --silent --show-error --location --max-time 300 --output "$work/node.tar.gz" "$NODE_URL"
  sha256sum --check --quiet <<<"$NODE_SHA256  $work/node.tar.gz"
  tar -xzf "$work/node.tar.gz" -C "$work" --strip-components 2 --no-same-owner --wildcards '*/bin/node'
  sync "$work/node"
  mv "$work/node" "$NODE"
}

# fetch KEY FILE
fetch() {
  signed s3 --fail --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' --output "$2" \
    "${AWS_ENDPOINT_URL_S3:-${AWS_ENDPOINT_URL:-$S3_URL}}/$BUCKET_START$account$BUCKET_END/$1"
  sync "$2"
}

log "installing packages"
install_tools
install_packages
install_node

log "fetching $CONFIGURATION_KEY, which \`keelson up\` stores once the cluster has its nodes"
account=$(metadata instance-identity/document dynamic | jq -er .accountId)
fetch "$CONFIGURATION_KEY" "$work/edge.json"
digest=$(jq -er .agent "$work/edge.json")
if ! sha256sum --check --status <<<"$digest  $AGENT" 2>/dev/null; then
  fetch "$AGENT_FOLDER$digest" "$work/agent.mjs"
  sha256sum --check --quiet <<<"$digest  $work/agent.mjs"
fi

# The copy is made last, so that a run which was cut short is done again.
if ! cmp --silent "$work/edge.json" /opt/keelson/applied.json; then
  log "starting with the new configuration"
  [[ ! -e $work/agent.mjs ]] || mv "$work/agent.mjs" "$AGENT"
  mv "$work/edge.json" "$EDGE_CONFIGURATION"
  # HAProxy Enterprise ships its VRRP unit masked.
  systemctl unmask --quiet "$PROXY_UNIT" "$VRRP_UNIT"
  systemctl daemon-reload
  systemctl enable --quiet keelson-edge-{prepare,agent,watchdog} "$PROXY_UNIT" "$VRRP_UNIT"
  systemctl restart keelson-edge-prepare
  # Later the agent reloads it, and no connection breaks.
  [[ -e /opt/keelson/applied.json ]] || systemctl restart "$PROXY_UNIT"
  systemctl restart keelson-edge-{watchdog,agent} "$VRRP_UNIT"
  cp "$EDGE_CONFIGURATION" /opt/keelson/applied.json
fi
log "done"
