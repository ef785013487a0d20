#!/bin/sh
# In the lab's etcd image. Debian has etcd 3.5, and kubeadm may give two flags as 3.6 spells them.
for argument; do
  shift
  case $argument in
  --feature-gates=InitialCorruptCheck=true) argument=--experimental-initial-corrupt-check=true ;;
  --watch-progress-notify-interval=*) argument=--experimental-${argument#--} ;;
  esac
  set -- "$@" "$argument"
done
exec /usr/bin/etcd "$@"
