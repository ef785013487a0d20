# shellcheck shell=bash
# What every machine needs: retries, instance metadata and SSM.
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

has() { command -v "$1" >/dev/null; }

# metadata PATH [TREE]
# Secrets reach curl and jq through pipes, never as arguments, which every process can read.
metadata() {
  local base=${AWS_EC2_METADATA_SERVICE_ENDPOINT:-http://169.254.169.254} token
  local curl=(curl --fail --silent --show-error --noproxy '*' --max-time 5)
  token=$("${curl[@]}" --request PUT --header 'X-aws-ec2-metadata-token-ttl-seconds: 60' "${base%/}/latest/api/token")
  "${curl[@]}" --header @- "${base%/}/latest/${2:-meta-data}/$1" <<<"X-aws-ec2-metadata-token: $token"
}

# signed SERVICE CURL_ARGUMENT...  Ubuntu has no AWS CLI, and curl can sign.
signed() {
  local profile signing
  profile=$(metadata iam/security-credentials/)
  signing=$(metadata "iam/security-credentials/$profile" |
    jq -r '"user = \"\(.AccessKeyId):\(.SecretAccessKey)\"", "header = \"X-Amz-Security-Token: \(.Token)\""')
  curl --silent --show-error --max-time 30 --config <(echo "$signing") --aws-sigv4 "aws:amz:$REGION:$1" "${@:2}"
}

# call_aws SERVICE URL ACTION [CURL_ARGUMENT...] <REQUEST
call_aws() {
  local answer
  if ! answer=$(signed "$1" --fail-with-body "${@:4}" --data-binary @- "${2%/}/"); then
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
