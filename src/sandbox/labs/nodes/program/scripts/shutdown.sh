#!/bin/sh
# systemd runs this at the end of a shutdown, with the requested action as its argument. A machine may not call
# reboot(2), so systemd then simply exits. The lab uses this marker file to tell a reboot from a power-off.
[ "$1" != reboot ] || : >/lab-reboot
