# shellcheck shell=bash
# shellcheck source=kubeadm.sh
. /opt/keelson/kubeadm.sh

join_as_worker() {
  undo_last_attempt
  join
}

enter_cluster() {
  retry 1800 "join the cluster" join_as_worker
}
