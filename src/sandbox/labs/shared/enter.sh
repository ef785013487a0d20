#!/bin/sh
# Usage: enter.sh PROCESS NAMESPACES COMMAND [ARGUMENT...]
#
# Runs COMMAND in the namespaces of one of a lab's processes, and never anywhere else. PROCESS is the PID, the process's
# start time and the boot id, joined by dots, because PIDs are reused. NAMESPACES are names in /proc/PID/ns, joined by
# commas. With "none", COMMAND runs in the caller's namespaces, with /proc/PID as its working directory.
process=$1 namespaces=$2
shift 2

refuse() {
  echo "That machine or lab no longer runs, so nothing was done." >&2
  exit 125
}

# An open /proc/PID directory always refers to the same process, so these checks hold for the rest of the script.
cd "/proc/${process%%.*}" 2>/dev/null || refuse
{ read -r fields <stat && read -r boot </proc/sys/kernel/random/boot_id; } 2>/dev/null || refuse
# The start time is the twentieth field after the program's name.
started=$(echo "${fields##*) }" | cut -d ' ' -f 20)
[ "$process" = "${fields%% *}.$started.$boot" ] || refuse

own() { [ "$(readlink "ns/$1")" = "$(readlink "/proc/$$/ns/$1")" ]; }
# No process of a lab is in the caller's network namespace.
if [ ! -e ns/net ] || own net; then refuse; fi

[ "$namespaces" != none ] || exec "$@"
flags=
IFS=,
for name in $namespaces; do
  case $name in
  mnt) flag=mount ;;
  pid_for_children) flag=pid ;;
  *) flag=$name ;;
  esac
  own "$name" || flags="$flags,--$flag=ns/$name"
done
# A user namespace that maps only the caller forbids setgroups(2), and the caller is already root in it.
[ "$(cat setgroups)" = allow ] || flags="$flags,--preserve-credentials"
# shellcheck disable=SC2086 # split at the commas
exec nsenter --wd=cwd ${flags#,} "$@"
