#!/bin/bash
# Builds the apt repository of one Kubernetes minor, in deb/. Each argument is a folder that kubernetes.sh filled.
# shellcheck source=common.sh
. "${0%/*}/common.sh"

mkdir deb
for folder; do ln "$folder"/packages/*.deb deb/; done
enter_tools
index deb
unmount
