#!/bin/bash
# SPDX-License-Identifier: MIT
#
# initramfs.sh KERNEL ROOT: fill directory ROOT with what a guest of KERNEL needs before it has a
# root file system, and with the modules that the tests load. DKMS runs depmod, which would take
# minutes in the guest over all of Debian's modules.

set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

kernel=$1 root=$2
release=$(ls "$kernel/lib/modules")
modules=$root/lib/modules/$release

rm -rf "$root"
mkdir -p "$root/bin" "$modules/kernel"
cp "$(command -v busybox)" "$root/bin"
install "$(dirname "$0")/init.sh" "$root/init"

cp "$kernel/lib/modules/$release"/modules.{builtin,builtin.modinfo,order} "$modules"
modprobe -C /dev/null -d "$kernel" -S "$release" --show-depends --all \
	virtio_pci 9pnet_virtio 9p overlay drm_shmem_helper vgem |
	awk '$1 == "insmod" { print $2 }' | sort -u | xargs -r cp -t "$modules/kernel"
find "$modules" -name '*.xz' -exec unxz {} +
depmod -b "$root" "$release"
