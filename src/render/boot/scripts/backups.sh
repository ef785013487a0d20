# shellcheck shell=bash
# What taking a backup and restoring one have in common. A backup is encrypted with age. Its first line is JSON with
# the cluster's keys, and the rest is etcd's snapshot.
# shellcheck source=apt.sh
. /opt/keelson/apt.sh

PKI=/etc/kubernetes/pki
SCRATCH=/var/lib/keelson/backup

# in_bucket KEY [CURL_ARGUMENT...]
in_bucket() {
  local account
  account=$(metadata instance-identity/document dynamic | jq -er .accountId)
  signed s3 --fail --max-time 900 --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' \
    --header "x-amz-expected-bucket-owner: $account" "${@:2}" \
    "${AWS_ENDPOINT_URL_S3:-${AWS_ENDPOINT_URL:-$S3_URL}}/$BUCKET_START$account$BUCKET_END/$1"
}

new_scratch() {
  has age || apt_install age
  rm -rf "$SCRATCH"
  install -d -m 700 "$SCRATCH"
}

# from_image IMAGE COMMAND...  etcd's own programs, which need no running API.
from_image() {
  ctr --namespace k8s.io run --rm --net-host --mount "type=bind,src=$SCRATCH,dst=/scratch,options=rbind:rw" \
    --mount "type=bind,src=$PKI/etcd,dst=/pki,options=rbind:ro" "$1" "keelson-$EPOCHSECONDS-$RANDOM" "${@:2}" </dev/null
}
