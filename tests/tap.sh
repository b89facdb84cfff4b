# SPDX-License-Identifier: MIT
# shellcheck shell=sh
# TAP for tests that are shell scripts.

tap_count=0
tap_status=0

# tap_case COMMAND...: one case, named by its words. Its output shows only if it fails.
tap_case() {
	tap_count=$((tap_count + 1))
	if tap_output=$("$@" 2>&1); then
		echo "ok $tap_count - $*"
	else
		echo "not ok $tap_count - $*"
		echo "$tap_output" | tail -n 40 | sed 's/^/# /'
		tap_status=1
	fi
}

# The last command of a script.
tap_end() {
	echo "1..$tap_count"
	return $tap_status
}
