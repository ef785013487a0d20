#!/bin/sh
# Does what an AWS SDK does with a pod's variables. The arguments are AWS's domain and the session's name.
set -eu
host=sts.$AWS_REGION.$1
role=$(printf %s "$AWS_ROLE_ARN" | sed 's/+/%2B/g')
token=$(cat "$AWS_WEB_IDENTITY_TOKEN_FILE")
form="Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleSessionName=$2&RoleArn=$role&WebIdentityToken=$token"

# BusyBox's wget shows nothing of a refusal, so its TLS client sends the request.
post() {
  # shellcheck disable=SC2016 # the inner shell expands it
  printf 'POST / HTTP/1.0\r\nHost: %s\r\nContent-Type: %s\r\nContent-Length: %s\r\n\r\n%s' \
    "$host" application/x-www-form-urlencoded "${#form}" "$form" |
    timeout 30 nc -w 5 "$host" 443 -e sh -c 'exec ssl_client -s 5 -n "$0" 5<&0 <&3 >&4' "$host" 3<&0 4>&1
}

# CoreDNS may have only just started.
for _ in $(seq 20); do
  answer=$(post 2>&1) || true
  case $answer in *HTTP/1*) break ;; esac
  sleep 1
done
echo "$answer"
