#!/bin/sh
# The entry point of the lab's CoreDNS image. kubeadm writes the cache plugin's `disable` option, which conda-forge's
# CoreDNS is too old to accept.
sed '/^ *disable /d' /etc/coredns/Corefile >/dev/shm/Corefile
exec /bin/coredns -conf /dev/shm/Corefile
