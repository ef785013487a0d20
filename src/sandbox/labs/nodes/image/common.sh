# shellcheck shell=bash
# What the builds of the node image share. Each runs in the folder that it fills, in mount and PID namespaces of its
# own. SYSTEM is the folder that system.sh filled.
set -euo pipefail
shopt -s inherit_errexit
umask 022
export DEBIAN_FRONTEND=noninteractive LC_ALL=C

say() { echo "keelson: $*"; }

# overlay LAYER  Mounts the bare system on mnt/, with this folder on /out. Whatever changes goes to LAYER.
overlay() {
  mkdir -p "$1" scratch/"$1".work mnt
  # A link, because a mount option cannot hold every path.
  ln -sfn "$SYSTEM/root" scratch/lower
  mount -t overlay overlay -o "lowerdir=scratch/lower,upperdir=$1,workdir=scratch/$1.work" mnt
  mount -t proc -o ro proc mnt/proc
  mount --bind . mnt/out
}

unmount() { umount --recursive mnt; }

# Runs a command in mnt/. Whatever it leaves running, such as gpg's agent, ends with it.
inside() { unshare --pid --fork chroot mnt "$@"; }

apt_in() {
  chroot "$1" apt-get -qy -o Dpkg::Options::=--force-unsafe-io --no-install-recommends "${@:2}"
}

# Mounts the system with the build's own tools on mnt/.
enter_tools() {
  mkdir -p scratch mnt
  ln -sfn "$SYSTEM/root" scratch/lower
  ln -sfn "$SYSTEM/tools" scratch/tools
  mount -t overlay overlay -o lowerdir=scratch/tools:scratch/lower mnt
  mount -t tmpfs tmpfs mnt/tmp
  mount --bind . mnt/out
}

# index FOLDER [PATH]  Makes an apt repository of the packages in FOLDER, signed with the image's key. The index goes
# to PATH within it. It needs enter_tools.
index() {
  # shellcheck disable=SC2016 # the inner shell expands them
  inside sh -ec '
    cp -r /root/.gnupg /tmp/keys; export GNUPGHOME=/tmp/keys
    cd "/out/$1"; release=${2:-.}; packages=${2:+$2/main/binary-$(dpkg --print-architecture)}
    mkdir -p "${packages:=.}"
    apt-ftparchive packages . >"$packages/Packages"
    apt-ftparchive -o APT::FTPArchive::Release::Suite="${2##*/}" release "$release" >/tmp/Release
    gpg --batch --clearsign --output "$release/InRelease" /tmp/Release
    gpg --batch --armor --export --output Release.key
    rm -rf /tmp/keys' index "$1" "${2:-}"
}

# Starts a container image in scratch/fs/. It needs enter_tools.
new_image() {
  rm -rf scratch/fs
  mkdir -p scratch/fs/{bin,etc,usr/local/bin}
  mkdir -m 1777 scratch/fs/tmp
  # conda-forge's programs pass for static, but they name the ELF loader.
  add_program /usr/bin/true
}

# add_program PATH  Copies one of the system's programs into the image, with its libraries.
add_program() {
  local file
  for file in "$1" $(chroot mnt ldd "$1" 2>/dev/null | grep -o '/[^ ]*' || true); do
    install -D "mnt$(chroot mnt readlink -f "$file")" "scratch/fs$file"
  done
}

add_busybox() {
  install mnt/usr/bin/busybox scratch/fs/bin/
  chroot scratch/fs /bin/busybox --install -s /bin
}

# pack_image NAME  Writes the image as one layer, with its digest.
pack_image() {
  mkdir -p images
  tar -C scratch/fs -cf "images/$1.tar" .
  sha256sum <"images/$1.tar" | cut -c 1-64 >"images/$1.sha256"
}
