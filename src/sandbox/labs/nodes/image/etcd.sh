#!/bin/sh
# Wraps etcd in the lab's etcd image. Debian ships etcd 3.5, and kubeadm may pass two flags under their 3.6 names.
for argument; do
  shift
  case $argument in
  --feature-gates=InitialCorruptCheck=true) argument=--experimental-initial-corrupt-check=true ;;
  --watch-progress-notify-interval=*) argument=--experimental-${argument#--} ;;
  esac
  set -- "$@" "$argument"
done
exec /usr/bin/etcd "$@"
