#!/bin/bash
# keelson-edge status|switchover|claim|sync  What `keelson up` and `keelson edge` run on an edge machine.
set -euo pipefail
if [[ ${1:-} == sync ]]; then exec systemctl restart keelson-edge-setup; fi
if [[ ! -e /opt/keelson/agent.mjs ]]; then
  echo "It is not set up yet" >&2
  exit 1
fi
set -a
# shellcheck source=/dev/null
. /etc/keelson/node.env
exec /opt/keelson/node /opt/keelson/agent.mjs "$@"
