#!/bin/bash
# start [FILE BASE64]... | look
# Runs the file run.sh under systemd, so that it outlasts whoever started it. A machine has one job at a time.
set -euo pipefail
JOB=/var/lib/keelson/job

if systemctl is-active --quiet keelson-job; then
  echo running
elif [[ $1 == start ]]; then
  rm -rf "$JOB"
  install -d -m 700 "$JOB"
  cd "$JOB"
  for (( ; $# > 1; )); do
    base64 --decode <<<"$3" | install -D -m 600 /dev/stdin "$2"
    shift 2
  done
  systemd-run --quiet --collect --unit keelson-job --same-dir --setenv HOME=/root \
    bash -c 'bash run.sh >log 2>&1 && touch succeeded'
  echo started
else
  if [[ -e $JOB/succeeded ]]; then echo succeeded; else echo failed; fi
  tail -n 15 "$JOB/log" | cut -c 1-400
fi
