#!/bin/sh
# Usage: tether.sh SIGNAL PROGRAM [ARGUMENT...]
#
# Becomes PROGRAM, and sends it SIGNAL if Keelson dies. Descriptor 3 is a pipe from Keelson, which writes a line to it
# once PROGRAM has ended. The pipe closes without that line only when Keelson is gone, by whatever cause.
signal=$1
shift
(read -r _ <&3 || kill -s "$signal" $$) >/dev/null 2>&1 &
exec "$@" 3<&-
