#!/bin/bash
# Starts containerd with the machine's own configuration, but turns off the features that a container may not use or
# that would affect the host.
set -euo pipefail
containerd config dump |
  sed -E 's/^( *(restrict_oom_score_adj|disable_apparmor|disable_hugetlb_controller) =).*/\1 true/; /^imports/d' \
    >/run/lab/containerd.toml
exec containerd --config /run/lab/containerd.toml
