#!/bin/sh
# In the lab's CoreDNS image. conda-forge's CoreDNS is older than the cache plugin's `disable`, which kubeadm writes.
sed '/^ *disable /d' /etc/coredns/Corefile >/dev/shm/Corefile
exec /bin/coredns -conf /dev/shm/Corefile
