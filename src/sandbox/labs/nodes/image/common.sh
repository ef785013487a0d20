# shellcheck shell=bash
# Functions shared by the node image's build scripts. Each script runs in its output directory, in its own mount and PID
# namespaces. SYSTEM is the output directory of system.sh.
set -euo pipefail
shopt -s inherit_errexit
umask 022
export DEBIAN_FRONTEND=noninteractive LC_ALL=C

# Announces a build stage, which Keelson shows as progress.
say() { echo "keelson: $*"; }

# overlay LAYER  Mounts the base system on mnt/, with the output directory on /out. Changes are written to LAYER.
overlay() {
  mkdir -p "$1" scratch/"$1".work mnt
  # Use a symlink, because a mount option cannot hold a path that contains a comma or a colon.
  ln -sfn "$SYSTEM/root" scratch/lower
  mount -t overlay overlay -o "lowerdir=scratch/lower,upperdir=$1,workdir=scratch/$1.work" mnt
  mount -t proc -o ro proc mnt/proc
  mount --bind . mnt/out
}

unmount() { umount --recursive mnt; }

# Runs a command chrooted into mnt/. Processes that it leaves behind, such as gpg-agent, are killed when it exits.
inside() { unshare --pid --fork chroot mnt "$@"; }

apt_in() {
  chroot "$1" apt-get -qy -o Dpkg::Options::=--force-unsafe-io --no-install-recommends "${@:2}"
}

# Mounts the base system and the layer of build tools on mnt/.
enter_tools() {
  mkdir -p scratch mnt
  ln -sfn "$SYSTEM/root" scratch/lower
  ln -sfn "$SYSTEM/tools" scratch/tools
  mount -t overlay overlay -o lowerdir=scratch/tools:scratch/lower mnt
  mount -t tmpfs tmpfs mnt/tmp
  mount --bind . mnt/out
}

# index DIRECTORY [PATH]  Turns the packages in DIRECTORY into an apt repository, signed with the image's key. The index
# is written to PATH inside the directory. Call enter_tools first.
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

# Creates the root filesystem of a new container image in scratch/fs/. Call enter_tools first.
new_image() {
  rm -rf scratch/fs
  mkdir -p scratch/fs/{bin,etc,usr/local/bin}
  mkdir -m 1777 scratch/fs/tmp
  # conda-forge's programs look statically linked, but they still need the ELF loader, which this copies in.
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
