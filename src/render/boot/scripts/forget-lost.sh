#!/bin/bash
# Takes the members whose machines EC2 has ended out of etcd: kubeadm joins no cluster that has one. A machine that is
# stopped or merely silent still has its data, and stays. Its arguments are the control plane's nodes.
set -euo pipefail
# shellcheck source=common.sh
. /opt/keelson/common.sh

etcdctl_on() {
  local pki=/etc/kubernetes/pki/etcd
  timeout 20 kubectl --namespace kube-system exec "etcd-$1" --container etcd -- etcdctl \
    --endpoints https://127.0.0.1:2379 --cacert $pki/ca.crt --cert $pki/healthcheck-client.crt \
    --key $pki/healthcheck-client.key "${@:2}" </dev/null
}

# living FILTER VALUE OWN_VALUE  Prints the ids of the instances that have either value and have not ended.
living() {
  local state count=0 query="Action=DescribeInstances&Version=2016-11-15&Filter.1.Name=$1"
  query+="&Filter.1.Value.1=$2&Filter.1.Value.2=$3&Filter.2.Name=instance-state-name"
  for state in pending running stopping stopped; do query+="&Filter.2.Value.$((++count))=$state"; done
  printf %s "$query" | call_aws ec2 "${AWS_ENDPOINT_URL_EC2:-${AWS_ENDPOINT_URL:-$EC2_URL}}" DescribeInstances \
    --header 'Content-Type: application/x-www-form-urlencoded' |
    grep -oP '(?<=<instanceId>)[^<]+' | sort -u
}

for node; do
  if members=$(etcdctl_on "${node#*/}" member list); then break; fi
done
[[ -n ${members:-} ]]

own_id=$(metadata instance-id)
own_address=$(metadata local-ipv4)
while IFS=, read -r id _ name peer _; do
  name=${name// /}
  address=${peer#*//}
  case $name in
  i-*) found=$(living instance-id "$name" "$own_id") ;;
  # One that never started has no name yet.
  "") found=$(living private-ip-address "${address%:*}" "$own_address") ;;
  *) continue ;;
  esac
  # This machine is asked for too, so that an empty answer is not taken for an end.
  [[ $found == "$own_id" && $name != "$own_id" ]] || continue
  log "the machine of etcd's member ${name:-$id} has ended; taking it out"
  etcdctl_on "${node#*/}" member remove "$id"
  if [[ -n $name ]]; then kubectl --request-timeout 10s delete node "$name" --ignore-not-found --wait=false; fi
done <<<"$members"
