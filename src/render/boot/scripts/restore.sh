# shellcheck shell=bash
# shellcheck source=backups.sh
. /opt/keelson/backups.sh

# restore_etcd <ORDER  Puts a backup's keys and data where `kubeadm init` takes them up.
restore_etcd() {
  local order file image peer options
  order=$(cat)
  new_scratch
  in_bucket "$(jq -er .object <<<"$order")" |
    age --decrypt --identity <(jq -er .identity <<<"$order") --output "$SCRATCH/backup"
  for file in $SHARED_KEYS; do
    head -n 1 "$SCRATCH/backup" | jq -ej --arg name "$file" '.keys[$name]' | install -D -m 600 /dev/stdin "$PKI/$file"
  done
  tail -n +2 "$SCRATCH/backup" >"$SCRATCH/snapshot.db"

  kubeadm config images pull --config /run/keelson/kubeadm.yaml
  image=$(kubeadm config images list --config /run/keelson/kubeadm.yaml | grep /etcd:)
  peer=https://$(metadata local-ipv4):2380
  # With a revision that went back, the workers' caches would take the restored objects for old news.
  options=(snapshot restore /scratch/snapshot.db --data-dir /scratch/etcd --name "$INSTANCE_ID"
    --initial-cluster "$INSTANCE_ID=$peer" --initial-advertise-peer-urls "$peer" --bump-revision 1000000000 --mark-compacted)
  # Older images have no etcdutl, and newer ones an etcdctl that cannot restore.
  from_image "$image" etcdutl "${options[@]}" || from_image "$image" etcdctl "${options[@]}"
  rm -rf /var/lib/etcd/member
  install -d -m 700 /var/lib/etcd
  mv "$SCRATCH/etcd/member" /var/lib/etcd/
  rm -rf "$SCRATCH"
}
