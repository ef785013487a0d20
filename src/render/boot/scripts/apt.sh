# shellcheck shell=bash

apt_install() {
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_MODE=l
  apt-get -q update
  apt-get -qy -o DPkg::Lock::Timeout=120 -o Dpkg::Options::=--force-confold \
    --no-install-recommends --allow-downgrades --allow-change-held-packages install "$@"
}

install_tools() {
  if ! has curl || ! has jq || ! has openssl; then apt_install ca-certificates curl jq openssl; fi
}
