#!/bin/bash
# Stores a backup as a new version of one object, and prints that version. With `if-due`, only when the schedule says so.
set -euo pipefail
# shellcheck source=common.sh
. /opt/keelson/common.sh
# shellcheck source=backups.sh
. /opt/keelson/backups.sh

header() { sed -n "s/^$1: *//Ip" | tr -d '\r'; }

exec 9>/run/keelson-backup.lock
flock 9
settings=$(in_bucket "$BACKUP_SETTINGS")
recipient=$(jq -er .recipient <<<"$settings")
if [[ ${1:-} == if-due ]]; then
  every=$(jq -er .everySeconds <<<"$settings")
  last=$(in_bucket "$BACKUP_KEY" --head 2>/dev/null | header last-modified) || last=@0
  ((every > 0 && EPOCHSECONDS - $(date --date "$last" +%s) >= every)) || exit 0
fi

new_scratch
trap 'rm -rf "$SCRATCH"' EXIT
from_image "$(sed -n 's/^ *image: //p' /etc/kubernetes/manifests/etcd.yaml | head -n 1)" etcdctl \
  --endpoints https://127.0.0.1:2379 --cacert /pki/ca.crt --cert /pki/healthcheck-client.crt \
  --key /pki/healthcheck-client.key snapshot save /scratch/snapshot.db
{
  for file in $SHARED_KEYS; do jq -Rs --arg name "$file" '{($name): .}' <"$PKI/$file"; done |
    jq -sc --argjson settings "$settings" --arg version "$KUBERNETES_VERSION" \
      '$settings.cluster + {format: 1, kubernetes: $version, takenAt: (now | todate), keys: add}'
  cat "$SCRATCH/snapshot.db"
} | age --recipient "$recipient" --output "$SCRATCH/backup.age"
in_bucket "$BACKUP_KEY" --upload-file "$SCRATCH/backup.age" --header "x-amz-meta-recipient: $recipient" \
  --dump-header - --output /dev/null | header x-amz-version-id
