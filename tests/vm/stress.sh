#!/bin/bash
# SPDX-License-Identifier: MIT
#
# stress.sh BUILD DIRECTORY VERSION SCALE: inside the guest, run the reliability tests on the module.

# shellcheck source=tests/vm/cases.sh
. tests/vm/cases.sh

export MICA_TEST_SCALE=$1
program_timeout_s=$((program_timeout_s * MICA_TEST_SCALE))
tar -xf "$build/vm/stress-cache.tar" --no-same-owner -C "$HOME"

check "dkms install" install_prebuilt
check "modprobe" load
check host run "$build/tests/host"
check failures run "$build/tests/failures" device
check launches run "$build/tests/stress" 'launches*'
grep '^# after' "$log"
check threads run "$build/tests/stress" 'sixteen*'
check "the module unloads" unload
finish
