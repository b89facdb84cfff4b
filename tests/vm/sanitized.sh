#!/bin/bash
# SPDX-License-Identifier: MIT
#
# sanitized.sh BUILD DIRECTORY VERSION PROGRAM...: inside the guest, run programs that were built
# with a sanitizer on the module.

# shellcheck source=tests/vm/cases.sh
. tests/vm/cases.sh
# shellcheck source=tests/reliability/tsan_options.sh
. tests/reliability/tsan_options.sh

export MICA_TEST_SCALE=0
tar -xf "$build/vm/cache.tar" --no-same-owner -C "$HOME"

check "dkms install" install_prebuilt
check "modprobe" load
for program in "$@"; do
	check "${program##*/}" run "$program"
done
check "the module unloads" unload
finish
