#!/bin/sh
# SPDX-License-Identifier: MIT
# Build and run each example with the commands that its opening comment gives.
. tests/tap.sh

PATH=$MICA_BUILD/bin:$PATH
tree=$PWD

works_as_written() {
	cd "$(mktemp -d)" && ln -s "$tree/examples" . || return
	output=$(sed -n 's/^ \*\t//p' "$1" | sh -e) && echo "$output" &&
		[ "$output" = "y[1023] = 2047" ]
}

tap_case works_as_written examples/opencl.c
tap_case works_as_written examples/level_zero.c
tap_end
