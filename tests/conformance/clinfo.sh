#!/bin/sh
# SPDX-License-Identifier: MIT
. tests/tap.sh

mica_is_the_only_platform() {
	platforms=$(clinfo --list | grep '^Platform')
	echo "$platforms"
	[ "$platforms" = "Platform #0: mica" ]
}

# clinfo shows a failed query as <function:line: get NAME : error N>.
every_query_succeeds() {
	report=$(clinfo "$@" 2>&1) && ! echo "$report" | grep -E '<.*(error|mismatch).*>|^=== '
}

device_type_is() {
	MICA_DEVICE_TYPE=$1 clinfo --raw | grep -E "CL_DEVICE_TYPE +CL_DEVICE_TYPE_$1\$"
}

tap_case mica_is_the_only_platform
tap_case every_query_succeeds --human
tap_case every_query_succeeds --raw
tap_case device_type_is GPU
tap_case device_type_is CPU
tap_end
