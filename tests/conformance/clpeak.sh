#!/bin/sh
# SPDX-License-Identifier: MIT
. tests/tap.sh

# clpeak exits with 0 whatever happens, so look for the last line of its last measurement.
runs_to_the_end() {
	report=$(clpeak "$@" 2>&1)
	echo "$report"
	echo "$report" | grep -q 'Kernel launch latency : [0-9]' &&
		! echo "$report" | grep -Eiq 'error|skipped|\(-[0-9]+\)'
}

if [ "${SCOPE:-quick}" = full ]; then
	# For a GPU, clpeak would do ten times the work.
	export MICA_DEVICE_TYPE=cpu
	tap_case runs_to_the_end
else
	tap_case runs_to_the_end --kernel-latency
fi
tap_end
