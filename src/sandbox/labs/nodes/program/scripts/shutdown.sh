#!/bin/sh
# systemd runs this last, with what it was asked to do. A machine may not call reboot(2), so systemd then simply exits,
# and the lab tells a reboot from a power-off by this file.
[ "$1" != reboot ] || : >/lab-reboot
