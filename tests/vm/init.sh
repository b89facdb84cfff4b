#!/bin/busybox sh
# SPDX-License-Identifier: MIT
# shellcheck shell=sh
#
# The guest's first process. Its root becomes the host's, read-only under an overlay in memory, with
# the few modules of the initramfs as those of the kernel. /guest-command says what to run there.

set -e
/bin/busybox --install -s /bin
mkdir /host /memory /root-new
for module in virtio_pci 9pnet_virtio 9p overlay; do
	modprobe "$module" 2>/dev/null || : # it may be built in
done
mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 host /host
mount -t tmpfs memory /memory
mkdir /memory/upper /memory/work
mount -t overlay -o lowerdir=/host,upperdir=/memory/upper,workdir=/memory/work root /root-new

cd /root-new
mkdir -p usr/lib/modules
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t devtmpfs devtmpfs dev
mount -t tmpfs modules usr/lib/modules
mount -t tmpfs -o mode=755 run run
cp -a /lib/modules/. usr/lib/modules
cp /guest-command run
exec switch_root . /bin/bash /run/guest-command
