#!/bin/sh
# SPDX-License-Identifier: MIT
# No way of going wrong gets past the test runner.
. tests/tap.sh

program=$(mktemp)
chmod +x "$program"

# counts SUMMARY SCRIPT [TIMEOUT]: the runner ends on SUMMARY, and its status agrees.
counts() {
	printf '#!/bin/sh\n%s\n' "$2" >"$program"
	output=$(python3 tests/run.py --build "$MICA_BUILD" "$program@${3:-60}")
	status=$?
	echo "$output"
	[ "$(echo "$output" | tail -n 1)" = "$1" ] || return
	case $1 in
	*' 0 failed'*) [ $status = 0 ] ;;
	*) [ $status = 1 ] ;;
	esac
}

tap_case counts '1 passed, 0 failed' 'true'
tap_case counts '0 passed, 1 failed' 'false'
tap_case counts '0 passed, 0 failed, 1 skipped' 'exit 77'
tap_case counts '1 passed, 1 failed, 1 skipped' 'echo ok 1; echo not ok 2; echo ok 3 \#\ SKIP'
tap_case counts '1 passed, 1 failed' 'echo 1..2; echo ok 1'
tap_case counts '1 passed, 1 failed' 'echo ok 1; exit 3'
tap_case counts '1 passed, 1 failed' 'echo ok 1; kill -KILL $$'
tap_case counts '0 passed, 1 failed' 'sleep 1000' 0.2
tap_end
