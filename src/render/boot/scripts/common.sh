# shellcheck shell=bash
# What every node needs: retries, instance metadata, SSM, and kubeadm's configuration.
shopt -s inherit_errexit
# shellcheck source=/dev/null
. /etc/keelson/node.env

log() { echo "keelson: $*" >&2; }

give_up() {
  # shellcheck disable=SC2034 # boot.sh reports it on exit
  reason=$1
  exit 1
}

# retry SECONDS WHAT COMMAND...  Never call it in a condition: Bash would then ignore errors inside COMMAND.
retry() {
  local deadline=$((SECONDS + $1)) what=$2 attempt status
  shift 2
  for ((attempt = 1; ; attempt++)); do
    set +e
    (
      set -e
      "$@"
    )
    status=$?
    set -e
    ((status != 0)) || return 0
    ((SECONDS < deadline)) || give_up "could not $what in $attempt attempts; the last ended with status $status"
    log "could not $what yet (attempt $attempt)"
    sleep $((attempt < 10 ? attempt : 10))
  done
}

# Secrets reach curl and jq through pipes, never as arguments, which every process can read.
metadata() {
  local base=${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254} token
  local curl=(curl --fail --silent --show-error --noproxy '*' --max-time 5)
  token=$("${curl[@]}" --request PUT --header 'X-aws-ec2-metadata-token-ttl-seconds: 60' "${base%/}/latest/api/token")
  "${curl[@]}" --header @- "${base%/}/latest/meta-data/$1" <<<"X-aws-ec2-metadata-token: $token"
}

# call_aws SERVICE URL ACTION [CURL_ARGUMENT...] <REQUEST.  Ubuntu has no AWS CLI, and curl can sign.
call_aws() {
  local profile signing answer
  profile=$(metadata iam/security-credentials/)
  signing=$(metadata "iam/security-credentials/$profile" |
    jq -r '"user = \"\(.AccessKeyId):\(.SecretAccessKey)\"", "header = \"X-Amz-Security-Token: \(.Token)\""')
  if ! answer=$(curl --fail-with-body --silent --show-error --max-time 30 --config <(echo "$signing") \
    --aws-sigv4 "aws:amz:$REGION:$1" "${@:4}" --data-binary @- "${2%/}/"); then
    log "${1^^} $3 failed: $answer"
    return 1
  fi
  echo "$answer"
}

ssm() {
  call_aws ssm "${AWS_ENDPOINT_URL_SSM:-${AWS_ENDPOINT_URL:-$SSM_URL}}" "$1" \
    --header "X-Amz-Target: AmazonSSM.$1" --header 'Content-Type: application/x-amz-json-1.1'
}

get_parameter() {
  jq -n --arg name "$1" '{Name: $name, WithDecryption: true}' | ssm GetParameter | jq -ej .Parameter.Value
}

# put_parameter NAME [TYPE] <VALUE
put_parameter() {
  jq -Rs --arg name "$1" --arg type "${2:-SecureString}" \
    '{Name: $name, Value: ., Type: $type, Overwrite: true, Tier: "Intelligent-Tiering"}' | ssm PutParameter >/dev/null
}

# fill TEMPLATE OUTPUT NAME...  Replaces each @NAME@ with that variable.
fill() {
  local text name
  text=$(<"$1")
  for name in "${@:3}"; do text=${text//"@$name@"/"${!name}"}; done
  (umask 077 && mkdir -p "${2%/*}" && echo "$text" >"$2")
}

# configure_kubeadm init|join [NAME...]  Adds what only the running machine can know.
# shellcheck disable=SC2034 # fill reads the variables by name
configure_kubeadm() {
  local endpoint ZONE NODE_IP INTERNAL_HOST PUBLIC_HOST
  ZONE=$(metadata placement/availability-zone)
  NODE_IP=$(metadata local-ipv4)
  endpoint=$(get_parameter "$ENDPOINT_PARAMETER")
  INTERNAL_HOST=$(jq -er .internal <<<"$endpoint")
  PUBLIC_HOST=$(jq -r .public <<<"$endpoint")
  fill "/etc/keelson/kubeadm-$1.yaml" /run/keelson/kubeadm.yaml \
    INSTANCE_ID ZONE NODE_IP INTERNAL_HOST PUBLIC_HOST "${@:2}"
}

# kubeadm refuses to run over what a failed attempt left.
undo_last_attempt() {
  if [[ -e /run/keelson/attempted ]]; then kubeadm reset --force --cri-socket "$CRI_SOCKET"; fi
  rm -f /run/keelson/attempted
}

run_kubeadm() {
  touch /run/keelson/attempted
  kubeadm "$@" --config /run/keelson/kubeadm.yaml
  rm /run/keelson/kubeadm.yaml
}

# Each attempt reads the token anew: the control plane keeps replacing it.
# shellcheck disable=SC2034 # fill reads the variables by name
join() {
  local ticket TOKEN CA_HASH
  ticket=$(get_parameter "$JOIN_PARAMETER")
  TOKEN=$(jq -er .token <<<"$ticket")
  CA_HASH=$(jq -er .caHash <<<"$ticket")
  configure_kubeadm join TOKEN CA_HASH
  run_kubeadm join
}
