#!/bin/bash
# Builds the apt repository of one Kubernetes minor version in deb/. Each argument is an output directory of
# kubernetes.sh.
# shellcheck source=common.sh
. "${0%/*}/common.sh"

mkdir deb
for folder; do ln "$folder"/packages/*.deb deb/; done
enter_tools
index deb
unmount
